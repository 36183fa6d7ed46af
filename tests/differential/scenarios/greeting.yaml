# The first turn of every text scenario: the bot speaks first.
expect:
  - event: response
    text_contains: help you today
    within_ms: 20000
