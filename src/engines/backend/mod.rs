//! Where Whisper and llama.cpp compute: on the processor, or on one GPU.

mod fit;
pub(super) mod ggml;
mod gpu;
pub(crate) mod processor;
mod room;

use std::fmt;

pub(crate) use gpu::{Gpu, Survey, survey};
use indicatif::DecimalBytes;
use llama_cpp_2::model::params::LlamaModelParams;
use whisper_rs::WhisperContextParameters;

use super::{EngineError, EngineOptions, GpuDevice};
use crate::activity;
use crate::models::Profile;

/// Where Whisper and llama.cpp compute.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Backend {
    #[default]
    Cpu,
    /// A GPU, with this many of the language model's layers on it, or else all.
    Gpu { gpu: &'static Gpu, layers: Option<u32> },
}

impl Backend {
    /// The back end that `options` ask for. A GPU that was asked for and is missing is an error.
    pub(crate) fn find(options: &EngineOptions) -> Result<Self, EngineError> {
        processor::variant()
            .and_then(|_| Self::choose(options, |number| survey(Some(number))))
            .map_err(EngineError::Unavailable)
    }

    fn choose(
        options: &EngineOptions,
        survey: impl FnOnce(usize) -> &'static Survey,
    ) -> Result<Self, String> {
        let (number, asker) = match (options.gpu_device, options.gpu_layers) {
            (Some(GpuDevice::None), None) => return Ok(Self::Cpu),
            (Some(GpuDevice::None), Some(_)) => {
                return Err("--gpu-layers needs a GPU, and --gpu-device is none".into());
            }
            (Some(GpuDevice::Number(number)), _) => (number, Some("--gpu-device")),
            (None, Some(_)) => (0, Some("--gpu-layers")),
            (None, None) => (0, (options.profile == Profile::Gpu).then_some("--profile gpu")),
        };
        let survey = survey(number);
        let problem = match survey.gpus.iter().find(|gpu| gpu.number == number) {
            Some(gpu) if options.gpu_layers.is_some() || room::room_on(gpu, options).is_some() => {
                return Ok(Self::Gpu { gpu, layers: options.gpu_layers });
            }
            Some(gpu) => format!(
                "{} has {} free, too little for Whisper beside the {} of --gpu-reserve",
                gpu.name,
                DecimalBytes(gpu.free_bytes.unwrap_or_default() as u64),
                DecimalBytes(room::reserve(options)),
            ),
            None if survey.backends.is_empty() && asker.is_none() => return Ok(Self::Cpu),
            None => survey.why_no_gpu(number),
        };
        let Some(asker) = asker else {
            activity::note(&format!("computing on the processor, since {problem}"));
            return Ok(Self::Cpu);
        };
        Err(format!(
            "{asker} asks for a GPU, but {problem}; to run on the processor, pass --gpu-device none"
        ))
    }

    /// All that makes this back end round as it does.
    pub(super) fn identity(self) -> String {
        format!("{self} {}", processor::variant().unwrap_or_default())
    }

    pub(super) fn whisper_parameters(self) -> WhisperContextParameters<'static> {
        ggml::started();
        let (use_gpu, gpu_device) = match self {
            Self::Cpu => (false, 0),
            Self::Gpu { gpu, .. } => (true, gpu.place as i32),
        };
        WhisperContextParameters { use_gpu, gpu_device, flash_attn: true, ..Default::default() }
    }

    /// Left to itself, llama.cpp would spread over every GPU, the bot's among them.
    pub(super) fn llama_parameters(self) -> Result<LlamaModelParams, String> {
        ggml::started();
        let (device, layers) = match self {
            Self::Gpu { gpu, layers } if layers != Some(0) => {
                (Some(gpu.index), layers.unwrap_or(u32::MAX))
            }
            _ => (None, 0),
        };
        let parameters = LlamaModelParams::default().with_n_gpu_layers(layers);
        parameters.with_devices(device.as_slice()).map_err(|error| error.to_string())
    }

    /// What else to suspect when a model does not load, and what the engine said.
    pub(super) fn doubt(self) -> String {
        match self {
            Self::Cpu => ggml::cause(),
            Self::Gpu { gpu, .. } => {
                format!(", or it does not fit on {}{}", gpu.name, ggml::cause())
            }
        }
    }
}

impl Survey {
    fn why_no_gpu(&self, number: usize) -> String {
        if self.backends.is_empty() {
            return "there is no GPU back end; install voxcheck-cuda or voxcheck-vulkan, or build \
                    with `--features cuda` or `--features vulkan`"
                .into();
        } else if !self.gpus.is_empty() {
            let names = Vec::from_iter(self.gpus.iter().map(|gpu| &*gpu.name)).join(", ");
            return format!("there is no GPU {number} among those in use: {names}");
        }
        let problems = self.backends.iter().filter_map(|backend| {
            Some(format!("{} cannot serve: {}", backend.name, backend.problem.as_ref()?))
        });
        Vec::from_iter(problems).join(", and ")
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
    use super::gpu::GpuBackend;
    use super::*;

    /// `cards` has the free gigabytes of each, or is `None` where CUDA is not installed.
    fn choose(
        cards: Option<&[usize]>,
        (profile, device, gpu_layers): (Profile, Option<&str>, Option<u32>),
    ) -> String {
        let gpu_device = device.map(|text| text.parse().unwrap());
        let options = EngineOptions { profile, gpu_device, gpu_layers, ..EngineOptions::default() };
        let card = |(number, free): (usize, &usize)| {
            let (name, free_bytes) = (format!("cuda:{number} (card)"), Some(free * 1_000_000_000));
            Gpu { number, place: number, index: number, name, total_bytes: None, free_bytes }
        };
        let gpus = Vec::from_iter(cards.unwrap_or_default().iter().enumerate().map(card));
        let problem = gpus.is_empty().then(|| "no driver".into());
        let backends =
            Vec::from_iter(cards.map(|_| GpuBackend { name: "cuda", file: None, problem }));
        Backend::choose(&options, |_| Box::leak(Box::new(Survey { backends, gpus })))
            .map_or_else(|error| error, |backend| backend.to_string())
    }

    #[test]
    fn the_processor_serves_only_where_no_gpu_is_asked_for() {
        for cards in [None, Some(&[][..]), Some(&[2])] {
            assert_eq!(choose(cards, (Profile::Cpu, None, None)), "cpu");
        }
        assert_eq!(choose(Some(&[24]), (Profile::Gpu, Some("None"), None)), "cpu");
        for asked in [
            (Profile::Gpu, None, None),
            (Profile::Cpu, Some("0"), None),
            (Profile::Cpu, None, Some(8)),
        ] {
            assert!(choose(None, asked).contains("no GPU back end"), "{asked:?}");
            assert!(choose(Some(&[]), asked).contains("cuda cannot serve: no driver"), "{asked:?}");
        }
        assert!(choose(Some(&[2]), (Profile::Cpu, Some("0"), None)).contains("2.00 GB free"));
    }

    #[test]
    fn a_gpu_is_chosen_by_its_number() {
        let of_two = |device, layers| choose(Some(&[24, 1]), (Profile::Tiny, device, layers));
        assert_eq!(of_two(None, None), "cuda:0 (card)");
        assert_eq!(of_two(Some("1"), Some(12)), "cuda:1 (card), 12 layers");
        assert!(of_two(Some("2"), None).contains("in use: cuda:0 (card), cuda:1 (card)"));
        assert!(of_two(Some("none"), Some(12)).contains("--gpu-layers needs a GPU"));
    }
}
