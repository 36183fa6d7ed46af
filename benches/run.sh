#!/usr/bin/env bash
# voxcheck beside `pipecat eval`, and its other measured targets. Run scripts/test once first: it
# builds voxcheck and installs the bots. `benches/run.sh --help` lists the rows.
# With `growth`, `soak`, `peers`, `sip`, `wires`, `recordings` or `first_run` first, it prints another table.
set -euo pipefail
tools=${XDG_CACHE_HOME:-$HOME/.cache}/voxcheck-tests
program=table
if [[ ${1:-} =~ ^(growth|soak|peers|sip|wires|recordings|first_run)$ ]]; then
  program=$1
  shift
fi
isolate=()
[[ ! $program =~ ^(sip|wires)$ ]] || isolate=("$(dirname "$0")/../tests/peers/isolate.sh")
exec "${isolate[@]}" "$tools/pipecat-1.19.0/venv/bin/python" -B "$(dirname "$0")/$program.py" "$@"
