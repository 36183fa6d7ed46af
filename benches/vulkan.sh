#!/usr/bin/env bash
# Builds the Vulkan back end, and runs a transcription and a verdict on Vulkan's first device,
# each beside the processor's. With no GPU that is Mesa's software device: slow, but the same code.
# Debian 12's Vulkan headers are too old: set VULKAN_SDK as docs/gpu.md says.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/vulkan VOXCHECK_PROFILE=tiny
# ggml passes over a software device unless it is named.
export GGML_VK_VISIBLE_DEVICES=0

transcribe() {
  voxcheck hear tests/bots/clock/reply.wav "$@" | tee /dev/stderr | grep -q Berlin
}

# This model is no judge. What counts is that each device gives about the same probabilities.
give_verdict() {
  voxcheck calibrate "$one_case" --allow-small-judge --no-cache --json "$@"
}

one_case=$(mktemp --suffix .jsonl)
trap 'rm -f "$one_case"' EXIT
head -n 1 tests/judge-cases/near-misses.jsonl >"$one_case"

step "Install the tools" install_build_tools glslc libvulkan-dev mesa-vulkan-drivers spirv-headers
step "Build" cargo build --release --locked --features vulkan
step "Pull the tiny profile" voxcheck models pull
step "Find the device" voxcheck doctor
step "Transcribe on the processor" transcribe --gpu-device none
step "Transcribe on Vulkan" transcribe
step "Give a verdict on the processor" give_verdict --gpu-device none
step "Give a verdict on Vulkan" give_verdict
step "Give a verdict with four layers on Vulkan" give_verdict --gpu-layers 4
