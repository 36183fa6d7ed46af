#!/usr/bin/env bash
# voxcheck beside `pipecat eval`, and its other measured targets. Run scripts/test once first: it
# builds voxcheck and installs the bots. `benches/run.sh --help` lists the rows.
# With `growth`, `soak`, `peers` or `first_run` first, it prints another table.
set -euo pipefail
tools=${XDG_CACHE_HOME:-$HOME/.cache}/voxcheck-tests
program=table
if [[ ${1:-} =~ ^(growth|soak|peers|first_run)$ ]]; then
  program=$1
  shift
fi
exec "$tools/pipecat-1.19.0/venv/bin/python" -B "$(dirname "$0")/$program.py" "$@"
