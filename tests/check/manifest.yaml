# Uses every key, each with a value that is not its default.
spawn: "{python} {bot} -t eval --port {port}"
python: python3.12
bots_dir: bots
scenarios_dir: .
runs_dir: runs
cache_dir: /var/cache/speech
concurrency: 2
repeat: 3
base_port: 9000
record: true
shared: &shared [every_key]
suite:
  - bot: bot.py
    runner_body: {path: body.yaml}
    scenarios: *shared
  - bot: bot.py
    name: small
    concurrency: 1
    runner_body: {data: {model: small, tools: off}}
    scenarios: [every_key.yaml]
  - bot: phone.py
    wire: twilio
    url: http://localhost:{port}/voice
    scenarios: [phone.yaml]
