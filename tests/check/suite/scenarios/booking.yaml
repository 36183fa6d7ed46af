name: booking
turns:
  - user: A table for four at the café, please.
    expect:
      - event: function_call
        calls:
          - name: book_table
            args: {size: 4, outside: false}
      - event: response
        text_contains: four
        within_ms: 5000
scenarios:
  - name: typed
  - name: spoken
    user: !include spoken.yaml
    judge: !include spoken.yaml
    budgets:
      voice_to_voice_ms: 1200
