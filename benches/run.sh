#!/usr/bin/env bash
# voxcheck beside `pipecat eval`, and its other measured targets. Run scripts/test once first: it
# builds voxcheck and installs the bots. `benches/run.sh --help` lists the rows.
# `benches/run.sh growth` and `benches/run.sh soak` each print a table of their own.
set -euo pipefail
tools=${XDG_CACHE_HOME:-$HOME/.cache}/voxcheck-tests
program=table
if [[ ${1:-} =~ ^(growth|soak)$ ]]; then
  program=$1
  shift
fi
exec "$tools/pipecat-1.19.0/venv/bin/python" -B "$(dirname "$0")/$program.py" "$@"
