//! How every command runs its plan.

use std::path::Path;
use std::sync::mpsc;

use super::{Exit, Refusal, signals};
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

/// Runs `plan` as [`execute`] does, and shows each event to `watch`.
pub(super) fn execute_watched(
    plan: Plan,
    options: CallOptions,
    gate: Gate,
    mut paths: OutputPaths,
    style: Style,
    watch: impl FnMut(&RunEvent) + Send,
) -> Result<Exit, Refusal> {
    let unstarted = |error| Refusal::undecided(format!("cannot start the runner: {error}"));
    let cancel = signals::interruption().map_err(unstarted)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(unstarted)?;
    let (events, inbox) = mpsc::channel();
    let calls_dir = paths.calls_dir();
    let logs_dir = paths.logs_dir().unwrap_or(Path::new(".")).to_owned();
    let runner = Runner { options, gate, calls_dir, logs_dir, events, cancel: cancel.clone() };

    paths.plan.clone_from(&plan.whole);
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
