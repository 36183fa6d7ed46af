//! The flags that choose and place the engines.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::{Refusal, TypedFlags};
use crate::daemon::EngineChoices;
use crate::engines::{EngineOptions, Engines, GpuDevice};
use crate::models::Profile;

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Engines")]
pub(super) struct StoreFlags {
    /// Which models serve as defaults [default: cpu]
    #[arg(long, global = true, env = "VOXCHECK_PROFILE", ignore_case = true)]
    pub(super) profile: Option<Profile>,
    /// The model store [default: voxcheck/models in the XDG data folder]
    #[arg(long, global = true, env = "VOXCHECK_MODELS", value_name = "DIR")]
    models_dir: Option<PathBuf>,
}

impl StoreFlags {
    pub(super) fn options(&self) -> EngineOptions {
        let (profile, models_dir) = (self.profile.unwrap_or_default(), self.models_dir.clone());
        EngineOptions { profile, models_dir, ..EngineOptions::default() }
    }
}

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Engines")]
pub(super) struct EngineFlags {
    #[command(flatten)]
    store: StoreFlags,
    /// Where speech and verdicts are cached [default: voxcheck in the XDG cache folder]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// Refuse an engine that is not here, where a local one would stand in for it
    #[arg(long)]
    strict_engines: bool,
    /// Threads for one inference [default: by the number of cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    threads: Option<u8>,
    /// Let a model that is too small to be trusted give verdicts
    #[arg(long)]
    allow_small_judge: bool,
    /// Time any audible sound as the bot's voice, for a test rig that answers with a tone
    #[arg(long)]
    any_sound: bool,
    /// The GPU for Whisper and the language model, or `none` [default: 0, if there is one]
    #[arg(long, env = "VOXCHECK_GPU_DEVICE", value_name = "N")]
    gpu_device: Option<GpuDevice>,
    /// How many of the language model's layers go on the GPU [default: as many as fit]
    #[arg(long, value_name = "N")]
    gpu_layers: Option<u32>,
    /// Gigabytes of the GPU's free memory to leave for a bot [default: 2]
    #[arg(long, value_name = "GB", conflicts_with = "gpu_layers")]
    gpu_reserve: Option<u32>,
}

impl EngineFlags {
    /// The settings that a daemon heeds.
    pub(super) fn choices(&self) -> EngineChoices {
        EngineChoices {
            profile: self.store.profile,
            no_cache: self.no_cache,
            strict: self.strict_engines,
            allow_small_judge: self.allow_small_judge,
            any_sound: self.any_sound,
        }
    }

    pub(super) fn engines(&self) -> Result<Engines, Refusal> {
        if self.no_cache && self.cache_dir.is_some() {
            return Err(Refusal::usage("--cache-dir has no effect with --no-cache; leave it out"));
        }
        let defaults = self.store.options();
        Ok(Engines::new(EngineOptions {
            cache_dir: self.cache_dir.clone(),
            no_cache: self.no_cache,
            strict: self.strict_engines,
            threads: self.threads.and_then(|threads| NonZeroUsize::new(threads.into())),
            allow_small_judge: self.allow_small_judge,
            any_sound: self.any_sound,
            gpu_device: self.gpu_device,
            gpu_layers: self.gpu_layers,
            gpu_reserve_gb: self.gpu_reserve.unwrap_or(defaults.gpu_reserve_gb),
            ..defaults
        }))
    }
}

/// The flags that choose or place a judge.
pub(super) const OF_THE_JUDGE: [&str; 10] = [
    "profile",
    "models-dir",
    "cache-dir",
    "no-cache",
    "strict-engines",
    "threads",
    "allow-small-judge",
    "gpu-device",
    "gpu-layers",
    "gpu-reserve",
];

/// Refuses the flags whose settings are a daemon's own.
pub(super) fn refuse_daemons_settings(typed: &TypedFlags) -> Result<(), Refusal> {
    let flags = ["models-dir", "cache-dir", "threads", "gpu-device", "gpu-layers", "gpu-reserve"];
    typed.refuse(&flags, "with --daemon or VOXCHECK_DAEMON, since the daemon's own config sets it")
}
