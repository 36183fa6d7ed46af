name: excludes
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the capital of Germany?
        expect:
          - { event: response, text_excludes: Sydney, within_ms: 10000 }
