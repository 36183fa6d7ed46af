#!/usr/bin/env bash
# Breaks core/src/assess one line at a time with cargo-mutants, to see that a test notices.
# It fails on a surviving mutant that benches/mutants.harmless does not list, with the reason why
# that mutant cannot turn a failure into a pass. Arguments go to cargo-mutants, such as --re NAME.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

PATH=$tools/mutants/bin:$PATH
command -v cargo-mutants >/dev/null || cargo install --locked --debug --root "$tools/mutants" cargo-mutants

work=$(realpath -m "${MUTANTS_DIR:-target/mutants}")
mkdir -p "$work"
export CARGO_PROFILE_DEV_DEBUG=false RUST_BACKTRACE=0
# A mutant may fill a list in an endless loop, and would take all of the machine's memory.
ulimit -d $((4 << 20))

# Left out for speed, since hardly any compiles: made-up values, and products of two times.
unviable='with (Pending|Range)::|replace [+-]=? with [*/]|Default::default\(\)(\)|,|\])|-> (Self|Failure|Decision|Ruling|Question|Prohibition|BudgetResult|ExpectationOutcome)\b.* with Default'

# Exit 2 means that a mutant survived, and 3 that one hung a test, which is to be noticed too.
mutate() {
  cargo mutants --package voxcheck-core --file 'core/src/assess/**' --exclude-re "$unviable" \
    --jobs "$(nproc)" --gitignore true --output "$work" --cargo-arg --lib "$@" || (($? == 2 || $? == 3))
}

calls=(tests::scripts tests::simulations)
slow=(--skip every_check --skip properties --skip thousands --skip a_broken_connection --skip flood)
step "The quick tests" mutate --timeout 30 "$@" -- -- "${calls[@]}" "${slow[@]}"
step "All of them, on the survivors" mutate --timeout 300 --iterate "$@" -- -- "${calls[@]}"

# Without its line and column, so that the list outlasts an edit.
unlisted=$(sed -E 's|^core/src/assess/||; s|:[0-9]+:[0-9]+:|:|' "$work/mutants.out/missed.txt" |
  grep --invert-match --line-regexp --fixed-strings --file benches/mutants.harmless) || true
if [[ -n $unlisted ]]; then
  printf 'No test notices these:\n%s\n' "$unlisted" >&2
  exit 1
fi
echo "$(wc -l <"$work/mutants.out/missed.txt") mutants survive, and each is listed as harmless."
