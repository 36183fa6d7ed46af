#!/usr/bin/env bash
# Runs the test bot's six scenarios again and again against one Pipecat 1.19 bot, and counts passes.
# Usage: benches/pipecat_scenarios.sh [ROUNDS] [VOXCHECK]. It needs the bot that scripts/test installs.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

rounds=${1:-5}
binary=${2:-target/release/voxcheck}
port=${PORT:-7860}
out=$(mktemp -d)

BOT_MODELS=$tools/bot-models "$tools/pipecat-1.19.0/venv/bin/python" tests/bots/pipecat/bot.py \
  -t eval --port "$port" >"$out/bot.log" 2>&1 &
bot=$!
trap 'kill "$bot"' EXIT

passed=0
for ((round = 1; round <= rounds; round++)); do
  if "$binary" run tests/bots/pipecat/scenarios --bot-url "ws://127.0.0.1:$port/ws" \
    --connect-timeout 60 --out "$out/$round"; then
    passed=$((passed + 1))
  fi
done
echo "$passed of $rounds rounds passed whole. The calls are in $out."
((passed == rounds))
