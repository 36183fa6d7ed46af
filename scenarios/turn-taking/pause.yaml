# The caller stops to think in mid-sentence, and the bot must not take the turn.
name: pause
user:
  modality: audio
judge:
  modality: audio
turns:
  - expect:
      - event: response # the greeting; remove this turn if your bot has none
  - user:
      - I would like to know the capital of
      - pause_ms: 1200
      - Germany, please.
    budgets:
      talk_over_ms: 0
    expect:
      - event: response
        within_ms: 20000
