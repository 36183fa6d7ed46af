name: heard_speech
judge: !include ../../bots/pipecat/upstream/judge_audio.yaml
scenarios:
  - name: audio
    turns:
      - expect:
          - { event: response, text_contains: help, within_ms: 8000 }
