#!/usr/bin/env bash
# How soon a call connects through the daemon, and what many calls leave behind. Run scripts/test
# once first. `benches/daemon.sh --help` lists the options.
set -euo pipefail
tools=${XDG_CACHE_HOME:-$HOME/.cache}/voxcheck-tests
exec "$tools/pipecat-1.19.0/venv/bin/python" -B "$(dirname "$0")/daemon.py" "$@"
