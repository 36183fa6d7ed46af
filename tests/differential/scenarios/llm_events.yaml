name: llm_events
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the capital of Germany?
        expect:
          - { event: llm_started, within_ms: 10000 }
          - { event: llm_response, text_contains: Germany, within_ms: 10000 }
