name: weather
judge: !include judge.yaml
turns:
  - user: Is it sunny in Madrid?
    expect:
      - event: function_cal
        absent: true
      - event: response
        text_contain: Madrid
        text_excludes: rain
        text_excludes: snow
        within_ms: 5s
