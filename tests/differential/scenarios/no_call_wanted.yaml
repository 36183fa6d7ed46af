name: no_call_wanted
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the weather in Paris?
        expect:
          - { event: function_call, absent: true, within_ms: 4000 }
