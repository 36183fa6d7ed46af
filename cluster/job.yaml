# One bench, shared among four pods. The claim `voxcheck-work` holds ask.yaml and takes the results.
# Fill in the start, apply it, and when it has ended merge /work/bench/shard-* from any pod:
#   sed "s/START_AT/$(($(date +%s) + 120))/" job.yaml | kubectl apply -f -
apiVersion: batch/v1
kind: Job
metadata:
  name: voxcheck-bench
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A shard that is tried again would run alone, and one that fails must not end the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: voxcheck
          image: voxcheck # built from the Containerfile
          workingDir: /work
          command: [voxcheck, bench, ask.yaml]
          args:
            - --bot-url=ws://bot:7860/ws
            - --calls=400
            - --concurrency=64
            - --shard=auto
            - --start-at=START_AT
            - --out=bench/shard-$(JOB_COMPLETION_INDEX)
          env:
            # Kubernetes tells a pod its index, but not the count.
            - name: JOB_COMPLETIONS
              value: "4"
            - name: JOB_COMPLETION_INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          # No limit on the processor: throttling would make the caller late.
          resources:
            requests: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - {name: work, mountPath: /work}
            - {name: models, mountPath: /models, readOnly: true}
      volumes:
        - name: work
          persistentVolumeClaim: {claimName: voxcheck-work}
        - name: models
          persistentVolumeClaim: {claimName: voxcheck-models}
