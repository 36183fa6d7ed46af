#!/usr/bin/env bash
# Calls Hugging Face's speech-to-speech over the Realtime wire, with good answers and with wrong
# ones. Its environment takes 6 GB. Run scripts/test and `voxcheck models pull` first.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

install_rust
PATH=$tools/lint/bin:$PATH step "Install the server" tests/peers/install.sh realtime "$tools/realtime"
step "Call it" expect_tests run_tests --ignored large_peer::
