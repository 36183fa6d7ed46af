#!/usr/bin/env bash
# Runs a command in a network that has only loopback, since SIP and WebRTC peers bind every
# address. aiortc passes over 127.0.0.1, so loopback gets a second address, which leads nowhere.
# Whatever it starts ends with it. Usage: isolate.sh COMMAND...
set -euo pipefail
as_root=()
((EUID == 0)) || as_root=(--map-root-user)
# shellcheck disable=SC2016 # for the inner shell
PATH=$PATH:/usr/sbin exec unshare "${as_root[@]}" --net --pid --fork --kill-child --mount-proc \
  sh -c 'ip link set lo up && ip address add 192.0.2.1/32 dev lo && "$@"' sh "$@"
