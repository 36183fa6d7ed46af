name: excludes_after_filler
scenarios:
  - name: text
    turns:
      - !include greeting.yaml
      - user: What is the weather in Paris?
        expect:
          - { event: response, text_excludes: sunny, within_ms: 10000 }
