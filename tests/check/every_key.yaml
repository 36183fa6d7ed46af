# Uses every key that has an effect, each with a value that is not its default.
name: all
user:
  modality: audio
  speech:
    service: piper
    voice: es_ES-davefx-medium
    speaker: 2
    factory: my.voice
    language: es
    speed: 1.25
    sample_rate: 8000
judge:
  modality: audio
  transcription: {service: whisper, model: base, factory: my.ears, language: de, vocabulary: [Okafor]}
  eval:
    service: ollama
    model: big
    factory: my.judge
    explainer: {service: llama, model: small, factory: my.explainer}
    explain_below: 0.9
    allow_continue: false
scenarios:
  - name: script
    session:
      instructions: Be brief.
      voice: marin
      tools: [{type: function, name: book, description: Books a table., parameters: {type: object}}]
      turn_detection: {type: semantic_vad}
      transcription: small
      greets: true
    tools: [{name: book, result: {booked: true}, delay_ms: 300}]
    context: [{role: system, content: Be brief.}]
    stop_on_failure: false
    trigger_disconnect: true
    line: {preset: phone, noise: {kind: pink, snr_db: 15}, packet_loss: 0.02, jitter_ms: 30, seed: 7}
    budgets:
      voice_to_voice_ms: 1200
      leading_silence_ms: 100
      endpointing_ms: 300
      transcription_ms: 310
      turn_decision_ms: 320
      llm_first_token_ms: 330
      tts_first_audio_ms: 340
      answer_ms: 4000
      talk_over_ms: 0
      stall_ms: 50
    turns:
      - user: [Last week I went to, pause_ms: 2000, Spain.]
        image: cat.jpg
        expect:
          - event: response
            within_ms: 5000
            text_contains: Spain
            text_excludes: [France, Italy]
            text_matches: ['^\w', '(?<!not )nice']
            eval: asks about the trip
            allow_continue: true
          - event: function_call
            check_from: turn_start
            calls: [greet, {name: book, args: {size: 4}}]
          - {event: function_call_stopped, name: book, args: {cancelled: true}}
          - {event: llm_marker, marker: short, marker_first: true, markers: 1, text_after: false}
          - {event: metrics, metric: ttfb, processor: STT}
          - {event: bot_ended, absent: true}
      - user: Wait.
        audio: wait.wav
        send_after: {event: bot_started_speaking, delay_ms: 500}
        budgets: {barge_in_stop_ms: 400}
      - dtmf: "12#"
  - name: simulation
    user: {modality: audio, speech: {model: en_US-ljspeech-medium}}
    line: {noise: {file: wait.wav, snr_db: 20}}
    tags: [booking]
    persona: A diner.
    goal: Book a table.
    behavior: {interrupt: 0.2, backchannel: 0.2, hesitate: 0.2, go_silent: 0.1, aside: 0.1}
    success: a table was booked
    simulator: {service: llama, model: caller, factory: my.caller}
    max_turns: 6
    max_duration_s: 90
    max_silence_s: 7.5
    runs: 3
    metrics:
      - {name: polite, criterion: is polite, min_score: 0.8}
      - {measure: words, min_value: 2, max_value: 40}
      - {measure: voice_to_voice_ms, max_value: 1500}
      - {name: wording, text_contains: [booked], text_excludes: [sorry]}
      - {measure: function_calls, calls: [book]}
  - name: rubric
    success: the caller was helped
