# Two spoken turns whose checks need no transcript. Both harnesses can run it.
name: turns
user: !include ../../tests/bots/pipecat/upstream/user_audio.yaml
judge: !include ../../tests/bots/pipecat/upstream/judge_audio.yaml
scenarios:
  - name: two
    turns:
      - user: What is the capital of Germany?
        expect:
          - event: bot_stopped_speaking
      - user: Could you say that once more?
        expect:
          - event: bot_stopped_speaking
