# A spoken, judged, timed call. To run it:
#   voxcheck run scenarios/capital.yaml --bot-url ws://127.0.0.1:7860/ws
name: capital
user:
  modality: audio
judge:
  modality: audio
turns:
  - expect:
      - event: response # the greeting
  - user: What is the capital of Germany?
    expect:
      - event: response
        eval: says the capital of Germany is Berlin
