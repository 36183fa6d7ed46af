# A key press, a barge-in and a judged answer, checked by sound alone, as a SIP call needs.
name: phone
user:
  modality: audio
judge:
  modality: audio
turns:
  - expect:
      - event: response # the greeting
  - user: Please tell me a long story.
    expect:
      - event: bot_started_speaking
        within_ms: 15000
  - user: Sorry, what is the capital of Japan?
    send_after: { event: bot_started_speaking, delay_ms: 1000 }
    budgets:
      barge_in_stop_ms: 1200 # the bot's sound must stop
    expect:
      - event: response
        eval: says that the capital of Japan is Tokyo
        within_ms: 20000
  - dtmf: "1#"
    expect:
      - event: response
        text_contains: noon
        within_ms: 20000
