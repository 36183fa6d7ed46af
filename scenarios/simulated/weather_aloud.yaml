# A spoken call, made three times, with a judged metric and a bound on every reply.
# The built-in bot can answer it.
name: weather_aloud
user: {modality: audio}
judge: {modality: audio}
persona: A tourist in a hurry, who says goodbye as soon as they have an answer.
goal: Find out the weather in Paris.
success: the bot said that it is sunny in Paris
runs: 3
max_turns: 6
metrics:
  - name: courtesy
    criterion: the reply is polite # With no min_score, this only reports.
  - measure: function_calls
    calls: [get_weather]
  - measure: voice_to_voice_ms
    max_value: 3000
