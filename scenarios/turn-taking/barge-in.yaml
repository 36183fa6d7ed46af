# The caller talks over the bot, which must stop and answer.
# Change the first request to one that your bot answers at length.
name: barge_in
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
  - user: Sorry, what is the capital of Japan?
    # The delay counts from the first audible sample of the bot's voice.
    send_after: { event: bot_started_speaking, delay_ms: 1000 }
    budgets:
      barge_in_stop_ms: 1000
    expect:
      - event: bot_interrupted
        within_ms: 3000
      - event: response
        within_ms: 20000
