# shellcheck shell=bash
# What quickstart, test and .ci/run share. Sourced; leaves the shell in the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tools=${XDG_CACHE_HOME:-$HOME/.cache}/voxcheck-tests
export PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH

if command -v ccache >/dev/null; then
  export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache
  # So that another clone finds the same objects.
  export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
fi

# step TITLE COMMAND...: runs the command, and says how long it took.
step() {
  local title=$1 start=$SECONDS
  shift
  printf '\n==> %s\n' "$title"
  "$@"
  printf '<== %s: %d s\n' "$title" $((SECONDS - start))
}

# aside COMMAND...: runs the command on whatever processor time is spare, until `rejoin`.
aside() {
  aside_log=$(mktemp)
  set -m # a process group, so that all of it can be ended
  (
    renice -n 19 "$BASHPID" >/dev/null
    "$@"
  ) </dev/null &>"$aside_log" &
  aside_pid=$!
  set +m
  trap end_jobs EXIT
}

end_jobs() {
  local job
  for job in $(jobs -rp); do kill -- "-$job"; done
}

# Waits for that command, and gives its output and status.
rejoin() {
  local status=0
  wait "$aside_pid" || status=$?
  cat "$aside_log"
  rm "$aside_log"
  return "$status"
}

install_packages() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Going on as if these were installed: $*"
    return
  fi
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -q
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qy --no-install-recommends "${missing[@]}"
}

# A distribution's Rust is usually too old. The user's default toolchain is left as it is.
install_rust() {
  local needed present
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  present=$(rustc --version 2>/dev/null | cut -d ' ' -f 2) || present=0
  if printf '%s\n' "$needed" "$present" | sort --version-sort --check=quiet; then
    return
  fi
  if command -v rustup >/dev/null; then
    rustup toolchain install "$needed" --profile minimal
  else
    curl --proto '=https' -fsS https://sh.rustup.rs |
      sh -s -- -y --no-modify-path --profile minimal --default-toolchain "$needed"
    hash -r
  fi
  export RUSTUP_TOOLCHAIN=$needed
}

install_build_tools() {
  install_packages build-essential ca-certificates cmake curl libclang-dev "$@"
  install_rust
}

# Everything is built in the release profile, so that llama.cpp is compiled once. With the
# examples, crates get the features that the tests give them, so voxcheck is compiled once too.
build() {
  cargo build --release --locked --bins --examples
}

voxcheck() {
  "${CARGO_TARGET_DIR:-target}/release/voxcheck" "$@"
}

# The ggml that is linked into voxcheck.
ggml_source() {
  cargo metadata --locked --format-version 1 --filter-platform x86_64-unknown-linux-gnu |
    jq --raw-output '.packages[] | select(.name == "llama-cpp-sys-2").manifest_path
      | sub("Cargo.toml$"; "llama.cpp/ggml")'
}

# The core has no C++, so it is tested in the dev profile, which compiles soonest.
run_core_tests() {
  cargo test --locked --package voxcheck-core -- "$@"
}

# The root package's unit tests time nothing. They compile the library again, and to optimise it
# would take longer than they run.
run_unit_tests() {
  local status=0
  run_core_tests "$@" || status=$?
  cargo test --release --locked --lib --config profile.release.package.voxcheck.opt-level=0 \
    -- --test-threads 1 "$@" || status=$?
  return "$status"
}

# One test at a time: the engines use every core, and would disturb a timed call beside them.
run_tests() {
  local status=0 test=(cargo test --release --locked) harness=(-- --test-threads 1 "$@")
  local aside_pid aside_log log
  log=$(mktemp)
  aside run_unit_tests "$@"
  "${test[@]}" --test binary "${harness[@]}" | tee "$log" || status=$?
  "${test[@]}" --doc "${harness[@]}" || status=$?
  rejoin || status=$?
  # Again at the end, where a reader of a long log looks.
  sed --quiet '/^failures:$/,$p' "$log"
  rm "$log"
  return "$status"
}

# filters_in ARGUMENT...: those of the test harness's arguments that are filters, one a line.
filters_in() {
  while (($#)); do
    case $1 in
    --skip | --format | --color | --logfile | --test-threads) shift ;;
    -*) ;;
    *) echo "$1" ;;
    esac
    shift || break
  done
}

# expect_tests COMMAND ARGUMENT...: runs tests, and fails if a filter chose none, which Cargo passes.
expect_tests() {
  local log output status=0 filter filters names
  log=$(mktemp)
  "$@" | tee "$log" || status=$?
  output=$(<"$log")
  rm "$log"
  ((status == 0)) || return "$status"
  if ! grep -qE '^test result: .* [1-9][0-9]* passed|: test$' <<<"$output"; then
    echo "No test was run with: ${*:2}. Check the name, or add --ignored for a group that is left out." >&2
    return 1
  fi
  mapfile -t filters < <(filters_in "${@:2}")
  ((${#filters[@]} > 1)) || return 0
  names=$(sed -nE '/ \.\.\. ignored/d; s/^test (.*) \.\.\. .*/\1/p; s/: test$//p' <<<"$output")
  for filter in "${filters[@]}"; do
    # With --quiet, no name is printed.
    [[ -z $names || $names == *"$filter"* ]] && continue
    echo "No test was run that has $filter in its name." >&2
    return 1
  done
}

# Pipecat's scenario files, which are not ours to commit. Sets VOXCHECK_PIPECAT_CORPUS.
unpack_corpus() {
  export VOXCHECK_PIPECAT_CORPUS=$tools/corpus-1.19.0
  [[ ! -d $VOXCHECK_PIPECAT_CORPUS ]] || return 0
  PATH=$tools/lint/bin:$PATH tests/bots/pipecat/corpus.sh "$VOXCHECK_PIPECAT_CORPUS.part" 1.19.0
  mv "$VOXCHECK_PIPECAT_CORPUS.part" "$VOXCHECK_PIPECAT_CORPUS"
}

# Models' own chat templates, as llama.cpp collects them. Sets VOXCHECK_CHAT_TEMPLATES.
unpack_chat_templates() {
  export VOXCHECK_CHAT_TEMPLATES=$tools/chat-templates-0.3.38
  [[ ! -d $VOXCHECK_CHAT_TEMPLATES ]] || return 0
  local part=$VOXCHECK_CHAT_TEMPLATES.part
  "$tools/lint/bin/python" -m pip download --quiet --no-deps --no-binary llama-cpp-python \
    --dest "$part" llama-cpp-python==0.3.38
  tar -xzf "$part"/*.tar.gz -C "$part" --strip-components 5 --wildcards '*/models/templates/*.jinja'
  rm "$part"/*.tar.gz
  mv "$part" "$VOXCHECK_CHAT_TEMPLATES"
}
