name: keypad
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - dtmf: "1#"
        expect:
          - { event: user_transcription, text_contains: '1#', within_ms: 10000 }
          - { event: response, text_contains: noon, within_ms: 10000 }
