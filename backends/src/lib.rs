//! The back ends of ggml that are linked in beside the one that llama.cpp builds.

use llama_cpp_sys_2::ggml_backend_reg_t;

/// Starts a back end and gives its registry, or null if it cannot start.
pub type Entry = unsafe extern "C" fn() -> ggml_backend_reg_t;

/// What a plugin's `voxcheck_ggml_headers` must hold.
pub const GGML_HEADERS: &str = env!("GGML_HEADERS");

/// The processor variants, best first. An entry may run only on a processor that it suits.
pub const VARIANTS: &[(&str, Entry)] = &[
    #[cfg(amx)]
    ("amx", voxcheck_amx_backend),
    #[cfg(avx512)]
    ("avx512", voxcheck_avx512_backend),
];

/// The GPU back ends that this build's features ask for.
pub const GPUS: &[(&str, Entry)] = &[
    #[cfg(feature = "cuda")]
    ("cuda", voxcheck_cuda_backend),
    #[cfg(feature = "vulkan")]
    ("vulkan", voxcheck_vulkan_backend),
];

unsafe extern "C" {
    #[cfg(amx)]
    fn voxcheck_amx_backend() -> ggml_backend_reg_t;
    #[cfg(avx512)]
    fn voxcheck_avx512_backend() -> ggml_backend_reg_t;
    #[cfg(feature = "cuda")]
    fn voxcheck_cuda_backend() -> ggml_backend_reg_t;
    #[cfg(feature = "vulkan")]
    fn voxcheck_vulkan_backend() -> ggml_backend_reg_t;
}
