#!/usr/bin/env bash
# voxcheck beside `pipecat eval`, and its other measured targets. Run scripts/test once first: it
# builds voxcheck and installs the bots. `benches/run.sh --help` lists the rows.
set -euo pipefail
tools=${XDG_CACHE_HOME:-$HOME/.cache}/voxcheck-tests
exec "$tools/pipecat-1.19.0/venv/bin/python" -B "$(dirname "$0")/table.py" "$@"
