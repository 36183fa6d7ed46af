# One turn that needs all three engines.
name: judged
user: { modality: audio }
judge: { modality: audio }
turns:
  - user: What is the capital of Germany?
    expect:
      - event: response
        eval: says the capital of Germany is Berlin
