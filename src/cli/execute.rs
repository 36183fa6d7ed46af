//! How every command runs its plan.

use std::io;
use std::path::Path;
use std::sync::mpsc;

use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::{Exit, Refusal};
use crate::report::{OutputPaths, Reports, Style};
use crate::suite::{CallOptions, Gate, Plan, RunEvent, Runner};

/// Runs `plan` on this thread while another writes the reports.
pub(super) fn execute(
    plan: Plan,
    options: CallOptions,
    gate: Gate,
    paths: OutputPaths,
    style: Style,
) -> Result<Exit, Refusal> {
    execute_watched(plan, options, gate, paths, style, |_| {})
}

/// The same, and shows each event to `watch`.
pub(super) fn execute_watched(
    plan: Plan,
    options: CallOptions,
    gate: Gate,
    paths: OutputPaths,
    style: Style,
    watch: impl FnMut(&RunEvent) + Send,
) -> Result<Exit, Refusal> {
    let cancel = CancellationToken::new();
    let runtime = runtime(cancel.clone())
        .map_err(|error| Refusal::undecided(format!("cannot start the runner: {error}")))?;
    let (events, inbox) = mpsc::channel();
    let calls_dir = paths.calls_dir();
    let logs_dir = paths.logs_dir().unwrap_or(Path::new(".")).to_owned();
    let runner = Runner { options, gate, calls_dir, logs_dir, events, cancel: cancel.clone() };

    let reports = Reports::new(paths, style);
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
