name: spoken
user: {modality: audio}
judge: {modality: audio}
turns:
  - user: Hello.
    expect: [{event: response, text_contains: morning}]
    budgets: {voice_to_voice_ms: 5000}
