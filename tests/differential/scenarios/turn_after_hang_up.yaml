name: turn_after_hang_up
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: Goodbye.
        expect:
          - { event: response, text_contains: Goodbye, within_ms: 10000 }
          - { event: function_call, within_ms: 10000 }
