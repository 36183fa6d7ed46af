# One turn that needs no engine.
name: typed
turns:
  - user: What is the capital of Germany?
    expect:
      - event: response
        text_contains: Berlin
