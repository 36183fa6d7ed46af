name: booking
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: Book a table for four at 7 pm under Taylor.
        expect:
          - { event: function_call, calls: [{ name: book_table, args: { party_size: 4 } }], within_ms: 4000 }
          - { event: response, text_contains: table for 4, within_ms: 6000 }
