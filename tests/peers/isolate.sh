#!/usr/bin/env bash
# Runs a command in a network that has only loopback, since SIP peers bind every address.
# Whatever it starts ends with it. Usage: isolate.sh COMMAND...
set -euo pipefail
as_root=()
((EUID == 0)) || as_root=(--map-root-user)
# shellcheck disable=SC2016 # for the inner shell
PATH=$PATH:/usr/sbin exec unshare "${as_root[@]}" --net --pid --fork --kill-child --mount-proc \
  sh -c 'ip link set lo up && "$@"' sh "$@"
