name: no_call_made
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the capital of Germany?
        expect:
          - { event: function_call, absent: true, within_ms: 1000 }
