name: other_function
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the weather in Paris?
        expect:
          - { event: function_call, calls: [{ name: book_table }], within_ms: 4000 }
