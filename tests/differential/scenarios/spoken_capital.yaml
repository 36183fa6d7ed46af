name: spoken_capital
user: !include ../../bots/pipecat/upstream/user_audio.yaml
judge: !include ../../bots/pipecat/upstream/judge_audio.yaml
scenarios:
  - name: audio
    turns:
      - expect:
          - { event: response, text_contains: help, within_ms: 60000 }
      - user: What is the capital of Germany?
        expect:
          - { event: user_transcription, text_contains: Germany, within_ms: 60000 }
          - { event: response, text_contains: Berlin, within_ms: 60000 }
