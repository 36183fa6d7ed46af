#!/usr/bin/env bash
# Builds the Vulkan back end, and has `doctor --engines` compare it with the processor on Vulkan's
# first device. With no GPU that is Mesa's software device: slow, but the same code.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

export VOXCHECK_BACKENDS=${CARGO_TARGET_DIR:-target}/backends VOXCHECK_PROFILE=tiny
# ggml passes over a software device unless it is named.
export GGML_VK_VISIBLE_DEVICES=0

# Debian 12's headers lack names that ggml uses.
install_newer_headers() {
  export VULKAN_SDK=$tools/vulkan-sdk
  [[ -d $VULKAN_SDK ]] || micromamba create --yes --quiet --prefix "$VULKAN_SDK" \
    --override-channels --channel conda-forge libvulkan-headers spirv-headers
}

step "Install the tools" install_build_tools glslc jq libvulkan-dev mesa-vulkan-drivers spirv-headers
if [[ -z ${VULKAN_SDK:-} ]] && command -v micromamba >/dev/null; then
  step "Install newer headers" install_newer_headers
fi
step "Build" build
step "Build the back end" packaging/backend vulkan
step "Pull the tiny profile" voxcheck models pull
# The software device has 2 GB in all.
step "Compare it with the processor" voxcheck doctor --engines --gpu-device 0 --gpu-reserve 0
