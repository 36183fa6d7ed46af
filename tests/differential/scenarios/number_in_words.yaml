name: number_in_words
judge: !include ../../bots/pipecat/upstream/judge_audio.yaml
scenarios:
  - name: audio
    turns:
      - expect:
          - { event: response, text_contains: help, within_ms: 20000 }
      - user: What is the meaning of life?
        expect:
          - { event: response, text_contains: forty-two, within_ms: 9000 }
