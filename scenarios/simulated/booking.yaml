# A simulated caller who books a table. The bot in tests/bots/pipecat takes such bookings.
name: booking
persona: Taylor, who is friendly and brief.
goal: Book a table for four at 7 pm under Taylor.
success: the bot confirmed a table for four at 7 pm under Taylor
max_turns: 8
metrics:
  - measure: function_calls
    calls:
      - name: book_table
        args: {party_size: 4, time: "7:00 PM"}
