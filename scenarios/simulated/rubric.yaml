# What a saved call to a restaurant is judged on:
#   voxcheck judge scenarios/simulated/rubric.yaml scenarios/simulated/booking.conversation.json
name: restaurant
success: the bot confirmed the booking
metrics:
  - name: courtesy
    criterion: the reply is polite
    min_score: 1
