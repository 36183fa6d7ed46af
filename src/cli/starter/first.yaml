# yaml-language-server: $schema=../.voxcheck/scenario.schema.json
name: first
scenarios:
  # Typed turns are quick. A matrix makes one scenario of each row.
  - name: capital
    tags: [typed]
    matrix:
      - {country: Germany, capital: Berlin}
      - {country: Japan, capital: Tokyo}
    turns:
      - expect:
          - event: response # the greeting
      - user: "What is the capital of {{country}}?"
        expect:
          - event: response
            text_contains: "{{capital}}"
            within_ms: 15000

  # Here the caller speaks and listens, and the wait is timed from mouth to ear.
  - name: weather
    tags: [spoken]
    user: {modality: audio}
    judge: {modality: audio}
    budgets: {voice_to_voice_ms: 10000}
    turns:
      - expect:
          - event: response
      - user: What is the weather in Paris?
        expect:
          - event: function_call
            name: get_weather
          - event: response
            text_contains: sunny
