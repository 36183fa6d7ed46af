# A spoken call, made three times, with a judged metric and a bound on every reply.
# The built-in bot can answer it.
name: weather_aloud
user: {modality: audio}
judge: {modality: audio}
persona: A tourist in a hurry.
goal: Find out the weather in Paris.
success: the bot told the caller the weather in Paris
runs: 3
max_turns: 6
metrics:
  - name: courtesy
    criterion: the reply is not rude
    min_score: 0.75
  - measure: function_calls
    calls: [get_weather]
  - measure: voice_to_voice_ms
    max_value: 3000
