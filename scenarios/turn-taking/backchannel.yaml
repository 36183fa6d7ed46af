# The caller only shows that they are listening, and the bot must talk on.
# Change the first request to one that your bot answers at length.
name: backchannel
user:
  modality: audio
judge:
  modality: audio
turns:
  - expect:
      - event: response # the greeting; remove this turn if your bot has none
  - user: Please tell me a long story.
    expect:
      - event: bot_started_speaking
        within_ms: 15000
  - user: Mm-hmm.
    send_after: { event: bot_started_speaking, delay_ms: 1000 }
    expect:
      - event: bot_interrupted
        absent: true
        within_ms: 3000
