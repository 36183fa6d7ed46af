//! `voxcheck suite`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::engine_flags::EngineFlags;
use super::monitor::{Monitor, MonitorFlags};
use super::run_flags::{CallFlags, OutputFlags, VerdictFlags};
use super::select_flags::SelectFlags;
use super::{Exit, Refusal, TypedFlags, phone_flags};
use crate::engines::Engines;
use crate::report::{self, FolderError, OutputPaths, RunFolder};
use crate::scenario::{Manifest, ManifestFolders, WireKind};
use crate::suite::{CallOptions, Plan, ScenarioKind, Selection};

/// How long a spawned bot has to start listening.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// The limit of a manifest's `repeat` and `concurrency`.
pub(super) const MOST_COUNT: i64 = 10_000;
const DEFAULT_RUNS_DIR: &str = "eval-runs";

#[derive(clap::Args)]
pub(super) struct Args {
    /// A YAML file that lists bots, and the scenarios for each
    manifest: PathBuf,
    /// Only the entries whose name or bot holds this text
    #[arg(short, long, value_name = "TEXT")]
    pattern: Option<String>,
    /// Only the scenarios of this kind
    #[arg(short, long, value_enum)]
    kind: Option<ScenarioKind>,
    /// The run folder's name within --runs-dir [default: the time in UTC]
    #[arg(short, long, conflicts_with = "out")]
    name: Option<PathBuf>,
    #[command(flatten)]
    select: SelectFlags,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    calls: CallFlags,
    #[command(flatten)]
    verdict: VerdictFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    monitor: MonitorFlags,
    #[command(flatten)]
    engines: EngineFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "In place of the manifest's")]
struct Overrides {
    /// Where run folders are made [default: eval-runs]
    #[arg(long, value_name = "DIR", conflicts_with = "out")]
    runs_dir: Option<PathBuf>,
    /// Where the bots' paths start
    #[arg(long, value_name = "DIR")]
    bots_dir: Option<PathBuf>,
    /// Where scenarios are found by name
    #[arg(long, value_name = "DIR")]
    scenarios_dir: Option<PathBuf>,
    /// How many runs go at once [default: 4]
    #[arg(short, long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MOST_COUNT))]
    concurrency: Option<u16>,
    /// Runs each bot's scenarios N times and reports rates; all must pass, or --min-pass-rate of them
    #[arg(short, long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MOST_COUNT))]
    repeat: Option<u16>,
    /// Where the search for free ports starts [default: 7900]
    #[arg(long, value_name = "PORT")]
    base_port: Option<u16>,
    /// The command that starts a bot, with {python}, {bot} and {port} filled in
    #[arg(long, value_name = "COMMAND")]
    spawn: Option<String>,
    /// The interpreter for {python} [default: python3]
    #[arg(long, value_name = "PATH")]
    python: Option<String>,
}

impl Overrides {
    fn load(self, path: &Path, wire: WireKind) -> Result<Manifest, Refusal> {
        let folders =
            ManifestFolders { bots_dir: self.bots_dir, scenarios_dir: self.scenarios_dir };
        let file = Manifest::load_with(path, &folders, wire).map_err(Refusal::usage)?;
        Ok(Manifest {
            runs_dir: self.runs_dir.or(file.runs_dir),
            concurrency: self.concurrency.map_or(file.concurrency, usize::from),
            repeat: self.repeat.map(usize::from).or(file.repeat),
            base_port: self.base_port.or(file.base_port),
            spawn: self.spawn.or(file.spawn),
            python: self.python.or(file.python),
            ..file
        })
    }
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    Monitor::new(&args.monitor, &args.engines, typed)?
        .watch(|monitor| run_watched(args, typed, monitor))
}

fn run_watched(args: Args, typed: &TypedFlags, monitor: &mut Monitor) -> Result<Exit, Refusal> {
    let options = args.calls.connection.options()?;
    let manifest = args.overrides.load(&args.manifest, args.calls.connection.wire)?;
    manifest.warnings.iter().for_each(|warning| report::warn(warning));
    let selection =
        Selection { pattern: args.pattern, kind: args.kind, ..args.select.selection()? };
    let plan = Plan::suite(&manifest, &selection).map_err(Refusal::usage)?;
    SelectFlags::refuse_lost(&selection, &plan)?;
    if args.output.out.is_none() && args.name.is_none() {
        typed.refuse(&["overwrite"], "without --out or --name")?;
    }
    if !plan.is_empty() && !plan.uses_python() {
        typed.refuse(&["python"], "on a `spawn` command without {python}")?;
    }
    let wire = args.calls.connection.wire;
    if !plan.is_empty() && plan.scenarios().iter().all(|scenario| scenario.wire != wire) {
        typed.refuse(&["wire"], "when each entry of the manifest names another")?;
    }
    phone_flags::refuse_idle(typed, &plan)?;
    let plan = args.calls.share_of(plan, "no scenario of the manifest is selected")?;

    let mut engine_options = args.engines.engines()?.options().clone();
    engine_options.cache_dir = engine_options.cache_dir.or(manifest.cache_dir.clone());
    let options = CallOptions {
        engines: Engines::new(engine_options),
        connect_timeout: options.connect_timeout.or(Some(START_TIMEOUT)),
        fail_when_unsure: args.verdict.fail_when_unsure(),
        seed: args.calls.seed,
        ..options
    };
    let options = monitor.admit(options, &plan)?;

    let folder = folder(&manifest, args.name, &args.output)?;
    let (logs, recordings) = (folder.logs_dir(), folder.recordings_dir());
    let mut paths = OutputPaths::new(Some(folder), args.output.out.is_some())
        .with_logs(logs, args.calls.debug)?;
    paths.shard = args.calls.shard;
    if args.calls.audio || manifest.record {
        paths = paths.with_recordings(recordings, &plan)?;
    }
    let gate = args.verdict.gate();
    let watch = |event: &_| monitor.read(event);
    super::execute::execute_watched(plan, options, gate, paths, args.output.style(), watch)
}

fn folder(
    manifest: &Manifest,
    name: Option<PathBuf>,
    output: &OutputFlags,
) -> Result<RunFolder, FolderError> {
    let base = manifest.runs_dir.as_deref().unwrap_or(Path::new(DEFAULT_RUNS_DIR));
    match output.out.clone().or(name.map(|name| base.join(name))) {
        Some(dir) => RunFolder::claim(&dir, output.overwrite),
        None => RunFolder::claim_new(base),
    }
}
