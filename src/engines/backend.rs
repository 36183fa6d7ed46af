//! Where Whisper and llama.cpp compute: on the processor, or on one GPU.

use std::fmt;
use std::sync::LazyLock;

use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::{LlamaBackendDeviceType, list_llama_ggml_backend_devices};
use whisper_rs::WhisperContextParameters;

use super::{EngineError, EngineOptions, GpuDevice, llama};
use crate::models::Profile;

/// The GPU back end that this binary was built with.
pub(crate) const BUILT_FOR: Option<&str> = if cfg!(feature = "cuda") {
    Some("cuda")
} else if cfg!(feature = "vulkan") {
    Some("vulkan")
} else {
    None
};

/// A GPU that ggml can use.
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize)]
pub(crate) struct Gpu {
    /// The GPU's place among the GPUs, which is how whisper.cpp counts.
    pub(crate) number: usize,
    /// The GPU's place among all of ggml's devices, which is how llama.cpp counts.
    #[serde(skip)]
    index: usize,
    /// Such as `vulkan:0 (AMD Radeon RX 7900)`.
    pub(crate) name: String,
    pub(crate) total_bytes: usize,
    pub(crate) free_bytes: usize,
}

/// The GPUs of this machine that this binary can use, as they were when first asked for.
pub(crate) fn gpus() -> &'static [Gpu] {
    static GPUS: LazyLock<Vec<Gpu>> = LazyLock::new(|| {
        if BUILT_FOR.is_none() {
            return Vec::new();
        }
        llama::backend();
        let mut devices = list_llama_ggml_backend_devices();
        devices.retain(|device| {
            use LlamaBackendDeviceType as Kind;
            matches!(device.device_type, Kind::Gpu | Kind::IntegratedGpu)
        });
        let numbered = devices.into_iter().enumerate().map(|(number, device)| Gpu {
            number,
            index: device.index,
            name: format!("{}:{number} ({})", device.backend.to_lowercase(), device.description),
            total_bytes: device.memory_total,
            free_bytes: device.memory_free,
        });
        numbered.collect()
    });
    &GPUS
}

/// An instruction set that ggml's speed depends on.
#[derive(Debug, serde::Serialize)]
pub(crate) struct CpuFeature {
    pub(crate) name: &'static str,
    pub(crate) in_build: bool,
    pub(crate) in_processor: bool,
}

/// The features that the build uses, and those of a portable build that it leaves unused.
#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "no wrapper has all of ggml's answers")]
pub(crate) fn cpu_features() -> Vec<CpuFeature> {
    use std::is_x86_feature_detected as has;

    use llama_cpp_sys_2 as ggml;

    // SAFETY: each of these functions takes nothing and returns a constant.
    let uses = |answer: unsafe extern "C" fn() -> i32| unsafe { answer() } != 0;
    let portable = [
        ("AVX", uses(ggml::ggml_cpu_has_avx), has!("avx")),
        ("AVX2", uses(ggml::ggml_cpu_has_avx2), has!("avx2")),
        ("BMI2", uses(ggml::ggml_cpu_has_bmi2), has!("bmi2")),
        ("FMA", uses(ggml::ggml_cpu_has_fma), has!("fma")),
        ("F16C", uses(ggml::ggml_cpu_has_f16c), has!("f16c")),
    ];
    // Signs of a build for one kind of processor.
    let further = [
        ("ADX", cfg!(target_feature = "adx"), has!("adx")),
        ("AVX_VNNI", uses(ggml::ggml_cpu_has_avx_vnni), has!("avxvnni")),
        ("AVX512", uses(ggml::ggml_cpu_has_avx512), has!("avx512f")),
    ];
    (portable.into_iter().filter(|&(_, in_build, in_processor)| in_build || in_processor))
        .chain(further.into_iter().filter(|&(_, in_build, _)| in_build))
        .map(|(name, in_build, in_processor)| CpuFeature { name, in_build, in_processor })
        .collect()
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn cpu_features() -> Vec<CpuFeature> {
    Vec::new()
}

/// Where Whisper and llama.cpp compute.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Backend {
    #[default]
    Cpu,
    /// A GPU, with this many of the language model's layers on it, or else all.
    Gpu { gpu: &'static Gpu, layers: Option<u32> },
}

impl Backend {
    /// The back end that `options` ask for. A missing GPU is an error, never the processor.
    pub(crate) fn find(options: &EngineOptions) -> Result<Self, EngineError> {
        // ggml would die of an illegal instruction.
        if let Some(lacking) = cpu_features().iter().find(|one| one.in_build && !one.in_processor) {
            return Err(EngineError::Unavailable(format!(
                "this build needs {}, which this processor lacks",
                lacking.name
            )));
        }
        Self::choose(options, BUILT_FOR, gpus).map_err(EngineError::Unavailable)
    }

    fn choose(
        options: &EngineOptions,
        built_for: Option<&str>,
        gpus: impl FnOnce() -> &'static [Gpu],
    ) -> Result<Self, String> {
        let (number, asker) = match (options.gpu_device, options.gpu_layers) {
            (Some(GpuDevice::None), None) => return Ok(Self::Cpu),
            (Some(GpuDevice::None), Some(_)) => {
                return Err("--gpu-layers needs a GPU, and --gpu-device is none".into());
            }
            (Some(GpuDevice::Number(number)), _) => (number, "--gpu-device"),
            (None, Some(_)) => (0, "--gpu-layers"),
            (None, None) if options.profile == Profile::Gpu => (0, "--profile gpu"),
            (None, None) if built_for.is_some() => (0, "this build"),
            (None, None) => return Ok(Self::Cpu),
        };
        let problem = match built_for.map(|name| (name, gpus())) {
            None => "this build has no GPU back end; build with `--features cuda` or \
                     `--features vulkan`"
                .into(),
            Some((name, [])) => format!("{name} finds none; check the driver"),
            Some((_, gpus)) => match gpus.get(number) {
                Some(gpu) => return Ok(Self::Gpu { gpu, layers: options.gpu_layers }),
                None => {
                    let names = Vec::from_iter(gpus.iter().map(|gpu| &*gpu.name));
                    format!("there is no GPU {number}; choose from {}", names.join(", "))
                }
            },
        };
        Err(format!(
            "{asker} asks for a GPU, but {problem}, or run on the processor with --gpu-device none"
        ))
    }

    pub(super) fn whisper_parameters(self) -> WhisperContextParameters<'static> {
        let (use_gpu, gpu_device) = match self {
            Self::Cpu => (false, 0),
            Self::Gpu { gpu, .. } => (true, gpu.number as i32),
        };
        WhisperContextParameters { use_gpu, gpu_device, ..Default::default() }
    }

    /// Left to itself, llama.cpp would spread over every GPU, the bot's among them.
    pub(super) fn llama_parameters(self) -> Result<LlamaModelParams, String> {
        let (device, layers) = match self {
            Self::Gpu { gpu, layers } if layers != Some(0) => {
                (Some(gpu.index), layers.unwrap_or(u32::MAX))
            }
            _ => (None, 0),
        };
        let parameters = LlamaModelParams::default().with_n_gpu_layers(layers);
        parameters.with_devices(device.as_slice()).map_err(|error| error.to_string())
    }

    /// What else to suspect when a model does not load.
    pub(super) fn doubt(self) -> String {
        match self {
            Self::Cpu => String::new(),
            Self::Gpu { gpu, .. } => format!(", or it does not fit on {}", gpu.name),
        }
    }
}

/// The back end's name in results.
impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::Gpu { gpu, layers: None } => f.write_str(&gpu.name),
            Self::Gpu { gpu, layers: Some(layers) } => write!(f, "{}, {layers} layers", gpu.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(
        built_for: Option<&str>,
        cards: usize,
        (profile, device, gpu_layers): (Profile, Option<&str>, Option<u32>),
    ) -> String {
        let gpu_device = device.map(|text| text.parse().unwrap());
        let options = EngineOptions { profile, gpu_device, gpu_layers, ..EngineOptions::default() };
        let card = |number| {
            let name = format!("cuda:{number} (card)");
            Gpu { number, index: number, name, total_bytes: 0, free_bytes: 0 }
        };
        Backend::choose(&options, built_for, || Vec::from_iter((0..cards).map(card)).leak())
            .map_or_else(|error| error, |backend| backend.to_string())
    }

    #[test]
    fn the_processor_serves_only_where_no_gpu_is_asked_for() {
        assert_eq!(choose(None, 0, (Profile::Cpu, None, None)), "cpu");
        assert_eq!(choose(Some("cuda"), 0, (Profile::Gpu, Some("None"), None)), "cpu");
        for asked in [
            (Profile::Gpu, None, None),
            (Profile::Cpu, Some("0"), None),
            (Profile::Cpu, None, Some(8)),
        ] {
            assert!(choose(None, 0, asked).contains("no GPU back end"), "{asked:?}");
        }
        assert!(choose(Some("cuda"), 0, (Profile::Cpu, None, None)).contains("cuda finds none"));
    }

    #[test]
    fn a_gpu_is_chosen_by_its_number() {
        let of_two = |device, layers| choose(Some("cuda"), 2, (Profile::Tiny, device, layers));
        assert_eq!(of_two(None, None), "cuda:0 (card)");
        assert_eq!(of_two(Some("1"), Some(12)), "cuda:1 (card), 12 layers");
        assert!(of_two(Some("2"), None).contains("choose from cuda:0 (card), cuda:1 (card)"));
        assert!(of_two(Some("none"), Some(12)).contains("--gpu-layers needs a GPU"));
    }
}
