//! `voxcheck doctor`.

use super::bench::MOST_AT_ONCE;
use super::engine_flags::EngineFlags;
use super::{Exit, Refusal, TypedFlags, descriptors};
use crate::doctor::Checkup;
use crate::report;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Measures the error with this many calls at once
    #[arg(short, long, value_name = "C", default_value_t = 8)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MOST_AT_ONCE))]
    concurrency: u32,
    /// Runs samples on the processor and the GPU, and compares and times them
    #[arg(long = "engines")]
    tries_engines: bool,
    /// Prints the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engines: EngineFlags,
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    let idle = ["cache-dir", "strict-engines", "allow-small-judge"];
    typed.refuse(&idle, "on `doctor`, which runs no scenario of yours")?;
    descriptors::allow_many();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let engines = args.engines.engines()?;
    let checkup = Checkup::make(&engines, args.concurrency as usize, args.tries_engines);
    let checkup = runtime.map_err(Refusal::undecided)?.block_on(checkup);
    report::print_checkup(&checkup, args.json)?;
    Ok(if checkup.problems.is_empty() { Exit::Passed } else { Exit::Undecided })
}
