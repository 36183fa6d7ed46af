# A question over a noisy telephone line. The result has the bot's word error rate on it.
name: bad_line
user:
  modality: audio
judge:
  modality: audio
line:
  preset: phone
  noise: { kind: babble, snr_db: 15 }
  packet_loss: 0.02
  jitter_ms: 30
  seed: 7
turns:
  - expect:
      - event: response # the greeting
  - user: What is the capital of Germany?
    expect:
      - event: response
        text_contains: Berlin
        within_ms: 20000
