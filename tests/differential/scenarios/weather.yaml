name: weather
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the weather in Paris?
        expect:
          - { event: function_call, calls: [{ name: get_weather, args: { location: Paris } }], within_ms: 4000 }
          - { event: response, text_contains: sunny, within_ms: 6000 }
