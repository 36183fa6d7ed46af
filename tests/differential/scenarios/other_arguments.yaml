name: other_arguments
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the weather in Paris?
        expect:
          - { event: function_call, calls: [{ name: get_weather, args: { location: Rome } }], within_ms: 4000 }
