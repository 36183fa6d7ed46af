//! How much of a card's memory the language models may take.

use super::gpu::Gpu;
use crate::engines::EngineOptions;
use crate::models::catalogue;

const GIGABYTE: u64 = 1_000_000_000;
/// What an engine computes in, beside its weights and what it has read.
pub(super) const WORKING_BYTES: u64 = 600_000_000;

/// What is left of `gpu` for language models; `None` if even the profile's Whisper does not fit.
pub(super) fn room_on(gpu: &Gpu, options: &EngineOptions) -> Option<u64> {
    // Converted, Whisper is no larger than its download.
    let whisper = catalogue().known(&catalogue().defaults(options.profile).whisper).download_size();
    let free = (gpu.free_bytes? as u64).checked_sub(reserve(options))?;
    free.checked_sub(whisper + WORKING_BYTES)
}

pub(super) fn reserve(options: &EngineOptions) -> u64 {
    u64::from(options.gpu_reserve_gb) * GIGABYTE
}
