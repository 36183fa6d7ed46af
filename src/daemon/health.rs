//! What the daemon says of itself: `/healthz`, the watchdog's answer, and `/metrics`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::api::ApiError;
use super::{Daemon, lock};
use crate::engines::worker::{GGML, SPEECH};
use crate::report::metrics::Family;

/// One job is one verdict, transcript or sentence, or the loading of one model.
const LONGEST_JOB: Duration = Duration::from_secs(15 * 60);

/// Whether an engine is hung, which only a restart mends.
pub(super) fn is_stuck() -> bool {
    GGML.busy_for().max(SPEECH.busy_for()) > LONGEST_JOB
}

/// Why the daemon cannot take a plan, if it cannot.
pub(super) fn ailment(daemon: &Daemon) -> Option<&'static str> {
    let stopping = daemon.draining.is_cancelled().then_some("stopping");
    stopping.or(is_stuck().then_some("an engine is stuck"))
}

pub(super) async fn metrics(daemon: &Arc<Daemon>) -> Result<String, ApiError> {
    let (checks, bytes) = daemon.with_history(|it| Ok((it.metrics()?, it.bytes()?))).await?;
    let gauge = |name, help| Family(name, "gauge", help);
    let own = [
        (gauge("voxcheck_up", "1 if the daemon takes plans."), ailment(daemon).is_none().into()),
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
        (gauge("voxcheck_history_bytes", "The size of the history's results and calls."), bytes),
        (
            Family("voxcheck_history_errors_total", "counter", "Times that the history failed."),
            daemon.history_errors.load(Ordering::Relaxed) as i64,
        ),
    ];
    let own = own.map(|(family, value)| format!("{}{} {value}\n", family.heading(), family.0));
    Ok(own.concat() + &checks.render())
}
