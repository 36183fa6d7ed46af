name: stops_at_failure
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the capital of Germany?
        expect:
          - { event: response, text_contains: Madrid, within_ms: 4000 }
      - user: What is the capital of Germany?
        expect:
          - { event: response, text_contains: Paris, within_ms: 4000 }
