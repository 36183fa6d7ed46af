#!/usr/bin/env bash
# Installs voxcheck from this repository's last commit, and runs the demo and a starter with no network and no
# sources in sight. It needs root for the namespaces, and the default models.
# Usage: benches/installed.sh [PREFIX]. The prefix must lie outside the checkout.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

prefix=${1:-$(mktemp -d)}
step "Install" cargo install --locked --git "file://$PWD" --root "$prefix" voxcheck

hidden=("$PWD" "${CARGO_HOME:-$HOME/.cargo}" ${CARGO_BUILD_BUILD_DIR:+"$CARGO_BUILD_BUILD_DIR"})
cd "$prefix"
# shellcheck disable=SC2016 # the inner shell expands these
step "Call the demo bot" unshare --net --mount bash -ec '
  ip link set lo up
  for folder; do [[ ! -d $folder ]] || mount -t tmpfs none "$folder"; done
  ip -brief link
  bin/voxcheck demo --no-cache
  bin/voxcheck init starter
  bin/voxcheck suite starter/suite.yaml --no-cache' _ "${hidden[@]}"
