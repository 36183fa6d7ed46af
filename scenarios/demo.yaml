# The call that `voxcheck demo` makes. To run it yourself:
#   voxcheck demo-bot --port 7860 &
#   voxcheck run scenarios/demo.yaml --bot-url ws://127.0.0.1:7860/ws
name: demo
user:
  modality: audio
judge:
  modality: audio
turns:
  - expect:
      - event: response
        text_contains: help
  - user: What is the capital of Germany?
    expect:
      - event: response
        eval: says the capital of Germany is Berlin
  - user: What is the weather in Paris?
    expect:
      - event: function_call
        calls:
          - name: get_weather
            args: { location: Paris }
      - event: response
        text_contains: sunny
