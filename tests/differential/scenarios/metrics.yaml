name: metrics
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the capital of Germany?
        expect:
          - { event: response, within_ms: 10000 }
          - { event: metrics, metric: ttfb, processor: RuleLLM, check_from: turn_start, within_ms: 4000 }
