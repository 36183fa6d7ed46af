#!/usr/bin/env bash
# Builds the CUDA back end for this machine's card, and compares it with the processor.
# That machine needs nvcc and CMake, but no Rust, no model and no network.
#
#   benches/cuda.sh kit   # where Rust is: puts voxcheck and ggml's source in target/cuda-kit
#   benches/cuda.sh       # where the card is, in a clone that holds that folder

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

kit=target/cuda-kit

make_kit() {
  rm -rf $kit && mkdir -p $kit
  install --strip "${CARGO_TARGET_DIR:-target}/release/voxcheck" $kit
  gzip $kit/voxcheck
  tar -czf $kit/ggml.tar.gz -C "$(ggml_source)/.." ggml
  du -sh $kit
}

# `doctor` exits 3 for want of models too, so the verdict is read from its trials.
compare() {
  local findings
  findings=$(VOXCHECK_BACKENDS=${CARGO_TARGET_DIR:-target}/backends $kit/run doctor --engines "$@") || true
  echo "$findings"
  grep -q ' cuda  *serves' <<<"$findings" && grep -q ': ok$' <<<"$findings" &&
    ! grep -q ': WRONG$' <<<"$findings"
}

if [[ ${1:-} == kit ]]; then
  step "Build" build
  step "Make the kit" make_kit
  exit
fi
gunzip <$kit/voxcheck.gz | install /dev/stdin $kit/run
tar -xzf $kit/ggml.tar.gz -C $kit
: "${CUDAARCHS:=$(nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader | tr -d .)-real}"
export GGML_SOURCE=$PWD/$kit/ggml CUDAARCHS
step "Build the back end" packaging/backend cuda
step "Compare it with the processor" compare --gpu-device 0 "$@"
