# yaml-language-server: $schema=../.voxcheck/scenario.schema.json
# A language model plays this caller, and another judges the call.
name: traveller
persona: A traveller in a hurry, who speaks in short sentences.
goal: Find out the capital of Germany, and then say goodbye.
success: the bot says that the capital of Germany is Berlin
max_turns: 4
