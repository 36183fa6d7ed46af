#!/usr/bin/env bash
# Makes the source archive, and builds it with no network and no Cargo cache. It needs root for the
# namespace. With --resolve-only, Cargo only finds every crate, which takes seconds.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

offline() {
  unshare --net env CARGO_HOME="$work/no-cache" "$@"
}

# The second command is the one with which whisper-sys/build.rs finds whisper.cpp.
resolve() {
  offline cargo metadata --offline --locked --all-features --format-version 1 | jq '.packages | length'
  (cd whisper-sys && offline cargo metadata --locked --format-version 1 --manifest-path source/Cargo.toml) |
    jq --raw-output '.packages[] | select(.name == "whisper-rs-sys").manifest_path' |
    sed 's|Cargo.toml$|whisper.cpp/src/whisper.cpp|' | xargs -d '\n' ls
}

step "Install the tools" install_build_tools jq
packaging/source --out "$work"
du -h "$work"/*.tar.gz
tar -xf "$work"/voxcheck-*-source.tar.gz -C "$work"
cd "$work"/voxcheck-*-source
step "Find every crate" resolve
if [[ ${1:-} != --resolve-only ]]; then
  step "Build" offline cargo build --release --locked --offline
  voxcheck --version
fi
