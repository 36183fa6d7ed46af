name: letter_case
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the capital of Germany?
        expect:
          - { event: response, text_contains: berlin, within_ms: 4000 }
