//! `voxcheck run`, and the way that every command runs its plan.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::engine_flags::EngineFlags;
use super::monitor::{Monitor, MonitorFlags};
use super::run_flags::{CallFlags, OutputFlags, VerdictFlags};
use super::{Exit, Refusal};
use crate::report::{self, Places, Reports, RunFolder, Style};
use crate::runner::{CallOptions, Gate, Plan, RunEvent, Runner};
use crate::scenario;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Scenario files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The bot's WebSocket URL; credentials in it are never shown or saved
    #[arg(long, value_name = "URL", default_value = "ws://localhost:7860/ws")]
    bot_url: String,
    /// Where each NAME.eval.log goes [default: logs in --out, or else this folder]
    #[arg(long, value_name = "DIR")]
    logs_dir: Option<PathBuf>,
    /// Where --audio saves [default: recordings, in --out or else in this folder]
    #[arg(long, value_name = "DIR")]
    record_dir: Option<PathBuf>,
    /// Has a bot on Pipecat's server transport fire its disconnect handler after each call
    #[arg(long)]
    trigger_disconnect: bool,
    /// Has no effect, as in Pipecat: every call ends the bot's session
    #[arg(long)]
    stop_bot: bool,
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

pub(super) fn run(args: Args) -> Result<Exit, Refusal> {
    Monitor::new(&args.monitor, &args.engines)?.watch(|monitor| run_watched(args, monitor))
}

fn run_watched(args: Args, monitor: &mut Monitor) -> Result<Exit, Refusal> {
    let options = CallOptions {
        engines: args.engines.engines(),
        trigger_disconnect: args.trigger_disconnect,
        fail_when_unsure: args.verdict.fail_when_unsure(),
        seed: args.calls.seed,
        ..args.calls.connection.options()?
    };
    let loaded =
        scenario::load_paths(&args.paths, args.calls.connection.wire).map_err(Refusal::usage)?;
    loaded.warnings.iter().for_each(|warning| report::warn(warning));
    let scenarios = loaded.files.into_iter().flat_map(|(_, scenarios)| scenarios);
    let plan = Plan::against(&args.bot_url, scenarios.collect()).map_err(Refusal::usage)?;
    let plan = args.calls.share_of(plan, "these paths hold no scenario")?;
    let options = monitor.admit(options, &plan)?;

    let folder = args.output.folder()?;
    let place = |given: Option<PathBuf>, in_folder: fn(&RunFolder) -> PathBuf, default: &str| {
        given.or(folder.as_ref().map(in_folder)).unwrap_or_else(|| default.into())
    };
    let logs = place(args.logs_dir, RunFolder::logs_dir, ".");
    let recordings = place(args.record_dir, RunFolder::recordings_dir, "recordings");
    let mut places = Places::new(folder, true).with_logs(logs, args.calls.debug)?;
    places.shard = args.calls.shard;
    if args.calls.audio {
        places = places.with_recordings(recordings)?;
    }
    let (gate, style) = (args.verdict.gate_or(Gate::AllPass), args.output.style());
    execute_watched(plan, options, gate, places, style, |event| monitor.read(event))
}

/// Runs `plan` on this thread while another writes the reports.
pub(super) fn execute(
    plan: Plan,
    options: CallOptions,
    gate: Gate,
    places: Places,
    style: Style,
) -> Result<Exit, Refusal> {
    execute_watched(plan, options, gate, places, style, |_| {})
}

/// The same, and shows each event to `watch`.
pub(super) fn execute_watched(
    plan: Plan,
    options: CallOptions,
    gate: Gate,
    places: Places,
    style: Style,
    watch: impl FnMut(&RunEvent) + Send,
) -> Result<Exit, Refusal> {
    let cancel = CancellationToken::new();
    let runtime = runtime(cancel.clone())
        .map_err(|error| Refusal::undecided(format!("cannot start the runner: {error}")))?;
    let (events, inbox) = mpsc::channel();
    let calls_dir = places.calls_dir();
    let logs_dir = places.logs_dir().unwrap_or(Path::new(".")).to_owned();
    let runner = Runner { options, gate, calls_dir, logs_dir, events, cancel: cancel.clone() };

    let reports = Reports::new(places, style);
    std::thread::scope(|scope| {
        let events = inbox.into_iter().inspect(watch);
        let reporting = scope.spawn(|| reports.read_all(events, || cancel.cancel()));
        let summary = runtime.block_on(runner.run(plan));
        // An engine may still be at work for a cancelled call.
        runtime.shutdown_background();
        reporting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(summary.conclusion.into())
    })
}

/// A runtime beside which Ctrl-C or SIGTERM cancels the plan. A second one ends the process at
/// once, which still takes the spawned bots with it.
fn runtime(cancel: CancellationToken) -> io::Result<Runtime> {
    let new_runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    // On a thread of their own, signals are heeded however busy the calls are.
    let (runtime, watcher) = (new_runtime()?, new_runtime()?);
    let listen = |kind| watcher.block_on(async { signal(kind) });
    let mut interrupts = listen(SignalKind::interrupt())?;
    let mut terminations = listen(SignalKind::terminate())?;
    let watch = async move {
        loop {
            tokio::select! {
                _ = interrupts.recv() => {}
                _ = terminations.recv() => {}
            }
            if cancel.is_cancelled() {
                std::process::exit(Exit::Undecided as i32);
            }
            cancel.cancel();
        }
    };
    std::thread::Builder::new().name("signals".into()).spawn(move || watcher.block_on(watch))?;
    Ok(runtime)
}
