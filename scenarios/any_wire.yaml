# A tool call, a judged answer and a barge-in, for any wire on which a bot reports its tools.
name: any_wire
user:
  modality: audio
judge:
  modality: audio
# Only the realtime wire reads these two: there the server is a model, and voxcheck its client.
session:
  instructions: You answer the phone at the Blue Garden. Be brief.
  tools:
    - name: get_weather
      description: Looks up today's weather at a location.
      parameters:
        type: object
        properties: { location: { type: string } }
        required: [location]
tools:
  - name: get_weather
    result: { location: Paris, conditions: sunny, degrees: 72 }
    delay_ms: 300
scenarios:
  - name: weather
    turns:
      - expect:
          - event: response # the greeting
      - user: What is the weather in Paris?
        expect:
          - event: function_call
            name: get_weather
            args: { location: Paris }
          - event: response
            eval: says that it is sunny in Paris
  - name: barge_in
    turns:
      - expect:
          - event: response
      - user: Please tell me a long story.
        expect:
          - event: bot_started_speaking
      - user: Sorry, what is the capital of Japan?
        send_after: { event: bot_started_speaking, delay_ms: 1000 }
        budgets:
          barge_in_stop_ms: 1500
        expect:
          - event: response
            text_contains: Tokyo
