//! Where the engines find their models, and how they may use this machine.

use std::env;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use clap::ValueEnum;
use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

use super::EngineError;
use crate::models::{Profile, Store};

/// The GPU that Whisper and the language model should use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpuDevice {
    /// No GPU, even where there is one.
    None,
    /// The one with this number in `voxcheck doctor`, from 0.
    Number(usize),
}

impl FromStr for GpuDevice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self::None);
        }
        let wrong = "write a GPU's number, as `voxcheck doctor` lists it, or `none`";
        text.parse().map(Self::Number).map_err(|_| wrong)
    }
}

/// The settings of [`Engines`](super::Engines). Start from the default and change its fields.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct EngineOptions {
    /// Which models serve as defaults: the profile that `VOXCHECK_PROFILE` names, else `cpu`.
    pub profile: Profile,
    /// The model store: `VOXCHECK_MODELS`, else (`None`) a folder in the XDG data folder.
    pub models_dir: Option<PathBuf>,
    /// Where speech and verdicts are cached; `None` for a folder in the XDG cache folder.
    pub cache_dir: Option<PathBuf>,
    /// Neither read nor write the cache.
    pub no_cache: bool,
    /// Refuse an engine that is not here, where a local one would stand in for it.
    pub strict: bool,
    /// The threads that one inference may use; `None` to go by the number of cores.
    pub threads: Option<NonZeroUsize>,
    /// Let a model that is too small to be trusted give verdicts.
    pub allow_small_judge: bool,
    /// Take any audible sound for the bot's voice, and load no detector to tell them apart.
    pub any_sound: bool,
    /// Where Whisper and the language model compute; `None` for the first GPU if there is one
    /// with room, else the processor. A process uses one GPU: the first that it asks for.
    pub gpu_device: Option<GpuDevice>,
    /// How many of the language model's layers go on the GPU; `None` for as many as fit.
    pub gpu_layers: Option<u32>,
    /// The gigabytes of the GPU's free memory that are left for a bot; 2 by default.
    pub gpu_reserve_gb: u32,
    /// The only files outside the store that a scenario may name as models; `None` for any.
    pub(crate) own_models: Option<Vec<PathBuf>>,
}

impl Default for EngineOptions {
    fn default() -> Self {
        let profile = env::var("VOXCHECK_PROFILE").ok();
        let models_dir = env::var_os("VOXCHECK_MODELS").filter(|path| !path.is_empty());
        Self {
            profile: profile
                .and_then(|name| Profile::from_str(&name, true).ok())
                .unwrap_or_default(),
            models_dir: models_dir.map(PathBuf::from),
            cache_dir: None,
            no_cache: false,
            strict: false,
            threads: None,
            allow_small_judge: false,
            any_sound: false,
            gpu_device: None,
            gpu_layers: None,
            gpu_reserve_gb: 2,
            own_models: None,
        }
    }
}

impl EngineOptions {
    pub(crate) fn store(&self) -> Result<Store, EngineError> {
        let default = || Some(Xdg::new().ok()?.data_dir().join("voxcheck/models"));
        self.models_dir.clone().or_else(default).map(Store::new).ok_or_else(|| {
            EngineError::Unavailable(
                "there is no home folder to hold the models; \
                 name the store with --models-dir or VOXCHECK_MODELS"
                    .into(),
            )
        })
    }

    pub(super) fn cache_root(&self) -> Option<PathBuf> {
        let default = || Some(Xdg::new().ok()?.cache_dir().join("voxcheck"));
        self.cache_dir.clone().or_else(default).filter(|_| !self.no_cache)
    }

    /// The `voxcheck models` command with these arguments, aimed at this store.
    pub(crate) fn models_command(&self, arguments: &str) -> String {
        let store = self.models_dir.as_ref().map(|folder| {
            let folder = folder.to_string_lossy();
            format!(" --models-dir {}", shlex::try_quote(&folder).unwrap_or_default())
        });
        format!("voxcheck models {arguments}{}", store.unwrap_or_default())
    }
}
