# The runner needs voxcheck and its models: `voxcheck models pull`, or `models import` offline.
on: [push, pull_request]
jobs:
  voice:
    runs-on: [self-hosted, linux]
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: voxcheck check .
      - run: voxcheck suite suite.yaml --out voice-run
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: voice-run
          path: voice-run
