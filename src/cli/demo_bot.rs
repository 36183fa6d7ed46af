//! `voxcheck demo-bot`.

use std::time::Duration;

use super::engine_flags::EngineFlags;
use super::{Exit, Refusal, TypedFlags, descriptors};
use crate::demo::{Bot, DemoError, DemoOptions};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The loopback port to listen on; 0 for any that is free
    #[arg(long, default_value = "7860")]
    port: u16,
    /// Load no model, and answer each utterance with "Okay" after an exact delay
    #[arg(long)]
    timing_only: bool,
    /// From the caller's last audible sample to that word's first
    #[arg(long, value_name = "MS", default_value = "500", requires = "timing_only")]
    #[arg(value_parser = clap::value_parser!(u64).range(50..=60_000))]
    delay_ms: u64,
    #[command(flatten)]
    engines: EngineFlags,
}

impl From<DemoError> for Refusal {
    fn from(error: DemoError) -> Self {
        match error {
            DemoError::Listen { .. } => Self::usage(error),
            DemoError::Engine(error) => error.into(),
        }
    }
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    typed.refuse(
        &["allow-small-judge", "any-sound", "gpu-layers"],
        "on `demo-bot`, which checks nothing",
    )?;
    if args.timing_only {
        let idle = ["profile", "models-dir", "cache-dir", "threads", "gpu-device"];
        typed.refuse(&idle, "with --timing-only, which loads no model")?;
    }
    descriptors::allow_many();
    let options = DemoOptions {
        port: args.port,
        engines: args.engines.engines()?,
        timing_only: args.timing_only.then(|| Duration::from_millis(args.delay_ms)),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let bot = runtime.map_err(Refusal::undecided)?.block_on(Bot::start(options))?;
    crate::report::print_line(&format!("listening on {}", bot.url()))?;
    // The bot has nothing to save, so a signal may simply end it.
    loop {
        std::thread::park();
    }
}
