name: event_never_sent
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the capital of Germany?
        expect:
          - { event: server_message, within_ms: 1000 }
