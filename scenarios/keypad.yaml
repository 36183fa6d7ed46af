# A key press and a farewell. The checks need only the bot's sound, so they hold on either wire.
name: keypad
user:
  modality: audio
judge:
  modality: audio
turns:
  - expect:
      - event: response # the greeting
  - dtmf: "1#"
    expect:
      - event: response
        text_contains: noon
        within_ms: 20000
  - user: Thank you, goodbye.
    expect:
      - event: bot_ended
        within_ms: 20000
