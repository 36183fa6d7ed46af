# A simulated caller with one question. The built-in bot can answer it:
#   voxcheck demo-bot --port 7860 &
#   voxcheck run -v scenarios/simulated/capital.yaml --bot-url ws://127.0.0.1:7860/ws
name: capital
persona: A polite traveler.
goal: Find out the capital of Germany.
success: the bot said that the capital of Germany is Berlin
max_turns: 6
metrics:
  - measure: function_calls
    calls: []
  - measure: words
    max_value: 40
