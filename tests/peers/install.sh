#!/usr/bin/env bash
# Installs a Python peer from its pins. Usage: install.sh livekit|realtime DIR    (needs uv)
set -euo pipefail
python=$2/venv/bin/python
[[ -x $python ]] || uv venv --quiet --python 3.11 "$2/venv"
uv pip install --quiet --no-deps --compile-bytecode --python "$python" -r "$(dirname "$0")/$1/pins.txt"
