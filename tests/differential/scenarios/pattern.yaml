name: pattern
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the capital of Germany?
        expect:
          - { event: response, text_matches: ['(?<=is )B\w+[.]$'], within_ms: 4000 }
