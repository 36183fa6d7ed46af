# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # `caller` and `out` come from the scripts that read `version`
# What build and source share. Sourced after scripts/common.sh.

version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

refuse() {
  echo "error: $1" >&2
  exit 2
}

# A path from the command line, which starts where the user stood.
from_caller() {
  (cd "$caller" && realpath --canonicalize-missing -- "$1")
}

# From here on, the same files give the same bytes.
start_packing() {
  umask 022
  mkdir -p "$out"
  : "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || stat -c %Y Cargo.toml)}"
  export SOURCE_DATE_EPOCH LC_ALL=C
}

# pack FOLDER: writes FOLDER.tar.gz from that folder of the work folder.
pack() {
  tar --create --directory "$work" --sort name --mtime "@$SOURCE_DATE_EPOCH" \
    --owner 0 --group 0 --numeric-owner "$1" | gzip -n >"$work/$1.tar.gz"
  mv "$work/$1.tar.gz" "$out"
  echo "$out/$1.tar.gz"
}
