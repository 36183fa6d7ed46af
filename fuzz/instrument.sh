#!/usr/bin/env bash
# A wrapper of rustc that instruments only voxcheck's own crates, so that the fuzzer explores those.

if [[ ${CARGO_PKG_NAME:-} == voxcheck-* ]]; then
  exec "$@" -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares}
fi
exec "$@"
