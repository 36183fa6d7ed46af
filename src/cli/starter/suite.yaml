# yaml-language-server: $schema=.voxcheck/manifest.schema.json
# Each run starts a bot of its own. For a Pipecat bot, name its file as `bot` and remove `spawn`.
spawn: sh {bot} {port}
concurrency: 1
suite:
  - bot: bot.sh
    scenarios:
      - first
      # With the default models, add the simulated caller:
      # - simulations/traveller.yaml
