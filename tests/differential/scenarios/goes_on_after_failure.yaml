name: goes_on_after_failure
scenarios:
  - name: text
    stop_on_failure: false
    turns:
      - !include greeting.yaml
      - user: What is the capital of Germany?
        expect:
          - { event: response, text_contains: Madrid, within_ms: 4000 }
      - user: What is the capital of Germany?
        expect:
          - { event: response, text_contains: Paris, within_ms: 4000 }
