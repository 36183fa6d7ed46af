concurrency: 2
suite:
  - bot: bot.py
    runner_body: {path: body.yaml}
    scenarios: [booking]
