//! What the daemon says of itself: `/healthz`, the watchdog's answer, and `/metrics`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::Timestamp;

use super::api::ApiError;
use super::history::History;
use super::lock::lock;
use super::state::Daemon;
use crate::engines::worker::{GGML, SPEECH};
use crate::report::metrics::{Family, Metrics, label};

/// One job is one verdict, transcript or sentence, or the loading of one model.
const LONGEST_JOB: Duration = Duration::from_secs(15 * 60);

/// Whether an engine is hung, which only a restart mends.
pub(super) fn is_stuck() -> bool {
    GGML.busy_for().max(SPEECH.busy_for()) > LONGEST_JOB
}

/// Why the daemon cannot take a plan and keep its result, if it cannot.
pub(super) async fn problem(daemon: &Arc<Daemon>) -> Option<String> {
    if daemon.draining.is_cancelled() {
        return Some("stopping".into());
    }
    if is_stuck() {
        return Some("an engine is stuck".into());
    }
    let unwritable = daemon.with_history(History::check_writable).await.err();
    daemon.corruption.get().cloned().or(unwritable.map(|ApiError(_, why)| why))
}

pub(super) async fn metrics(daemon: &Arc<Daemon>) -> Result<String, ApiError> {
    let is_up = problem(daemon).await.is_none();
    let read = daemon.with_history(|it| Ok((it.checks(Timestamp::now())?, it.reader()?.bytes()?)));
    let (checks, bytes) = read.await?;
    let gauge = |name, help| Family(name, "gauge", help);
    let own = [
        (gauge("voxcheck_up", "1 if the daemon takes plans and can keep them."), is_up.into()),
        (
            gauge("voxcheck_start_time_seconds", "When the daemon started."),
            daemon.started_at.as_second(),
        ),
        (
            gauge("voxcheck_plans_running", "Plans whose turn it is."),
            lock(&daemon.live).len() as i64,
        ),
        (gauge("voxcheck_plans_waiting", "Plans in the queue."), daemon.queue.waiting() as i64),
        (
            gauge("voxcheck_plans_waiting_limit", "The most plans that the queue holds."),
            daemon.queue.max_waiting as i64,
        ),
        (gauge("voxcheck_history_bytes", "The size of the history's database and calls."), bytes),
        (
            Family("voxcheck_history_errors_total", "counter", "Times that the history failed."),
            daemon.history_errors.load(Ordering::Relaxed) as i64,
        ),
    ];
    let mut text =
        own.map(|(family, value)| format!("{}{} {value}\n", family.heading(), family.0)).concat();
    let overdue = gauge("voxcheck_check_overdue", "1 if the check seems to have stopped running.");
    if !checks.is_empty() {
        text += &overdue.heading();
    }
    for check in &checks {
        let (name, value) = (label("check", &check.name), u8::from(check.is_overdue));
        text += &format!("{}{{{name}}} {value}\n", overdue.0);
    }
    Ok(text + &Metrics::from_iter(checks.into_iter().map(|check| check.metrics)).render())
}
