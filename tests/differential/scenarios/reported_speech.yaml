name: reported_speech
judge: !include ../../bots/pipecat/upstream/judge_audio.yaml
scenarios:
  - name: audio
    turns:
      - expect:
          - { event: tts_response, text_contains: Blue Garden, within_ms: 20000 }
