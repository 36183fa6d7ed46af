//! A plan's life in the daemon: its wait, its turn, and its end however that comes.

use std::sync::atomic::AtomicI64;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use jiff::Timestamp;
use tokio::sync::{Notify, Semaphore, SetOnce, mpsc};
use tokio::time::timeout;

use super::api::{Admission, ApiError, PlanResult, PlanUpdate};
use super::history::EndedPlan;
use super::intake::Accepted;
use super::live_plan::LivePlan;
use super::lock::lock;
use super::log::log;
use super::queue::Entry;
use super::state::Daemon;
use crate::suite::Conclusion;

/// How long a plan may keep its turn with no call, as one whose client is suspended would.
const LONGEST_IDLE: Duration = Duration::from_secs(300);
const STOPPING: &str = "the daemon is stopping";
const CLIENT_LEFT: &str = "its client went away";

/// Queues `accepted`, or refuses it at once. Dropping the receiver cancels the plan.
pub(super) fn enter(
    daemon: &Arc<Daemon>,
    accepted: Accepted,
) -> Result<mpsc::Receiver<PlanUpdate>, ApiError> {
    if daemon.draining.is_cancelled() {
        return Err(ApiError(StatusCode::SERVICE_UNAVAILABLE, STOPPING.into()));
    }
    let calls = if accepted.alone { usize::MAX } else { accepted.concurrency };
    let entry = daemon.queue.enter(calls).ok_or_else(|| {
        let message = format!(
            "the daemon's queue is full (`max_waiting` is {}); try again later",
            daemon.queue.max_waiting
        );
        ApiError(StatusCode::TOO_MANY_REQUESTS, message)
    })?;
    // The channel has room for all of a plan's updates, so no send waits.
    let (updates, inbox) = mpsc::channel(4);
    tokio::spawn(run_to_end(daemon.clone(), accepted, entry, updates));
    Ok(inbox)
}

async fn run_to_end(
    daemon: Arc<Daemon>,
    accepted: Accepted,
    entry: Entry,
    updates: mpsc::Sender<PlanUpdate>,
) {
    let tell = |item| drop(updates.try_send(item));
    let (check, started_at) = (accepted.check.clone(), Timestamp::now());
    let end = |id, result| record(&daemon, id, check.clone(), started_at, result);
    let name = check.clone();
    let id = match daemon.with_history(move |it| it.begin(&name, started_at)).await {
        Ok(id) => id,
        Err(ApiError(_, why)) => {
            // Noted even now, or the check's last pass would stand while nothing is checked.
            let _ = end(None, PlanResult::new(Conclusion::Undecided, Some(why.clone()))).await;
            return tell(PlanUpdate::Error(why));
        }
    };
    let room = match entry {
        Entry::Now(room) => Ok(room),
        Entry::Waiting { ahead, room } => {
            tell(PlanUpdate::Queued { ahead });
            tokio::select! {
                biased;
                () = daemon.draining.cancelled() => Err(STOPPING),
                () = updates.closed() => Err(CLIENT_LEFT),
                room = room => Ok(room),
            }
        }
    };
    let room = match room {
        Ok(room) => room,
        Err(why) => {
            // A failure has been logged, and the client is refused anyway.
            let _ = end(Some(id), interrupted(why)).await;
            return tell(PlanUpdate::Error(why.into()));
        }
    };

    let at_once = if accepted.alone { accepted.concurrency } else { room.num_permits() };
    let ticket = format!("{:032x}", rand::random::<u128>());
    let admission =
        Admission { plan: id, ticket: ticket.clone(), engines: accepted.engines.clone() };
    let plan = Arc::new(LivePlan {
        id,
        accepted,
        slots: Semaphore::new(at_once),
        runs: Mutex::default(),
        run_ended: Notify::new(),
        kept_bytes: AtomicI64::new(0),
        cancel: daemon.stopping.child_token(),
        result: Mutex::default(),
        recorded: SetOnce::new(),
    });
    lock(&daemon.live).insert(ticket.clone(), plan.clone());
    tell(PlanUpdate::Admitted(admission));
    let why = tokio::select! {
        () = plan.cancel.cancelled() => STOPPING,
        () = updates.closed() => CLIENT_LEFT,
        () = left_idle(&plan) => "its client asked for no call in five minutes",
    };

    lock(&daemon.live).remove(&ticket);
    plan.cancel.cancel();
    let calls_over = plan.slots.acquire_many(at_once as u32).await;
    plan.slots.close();
    drop(calls_over);
    let result = lock(&plan.result).take().unwrap_or_else(|| interrupted(why));
    let recorded = end(Some(id), result).await;
    drop(room);
    plan.recorded.set(recorded).expect("a plan ends once");
}

async fn left_idle(plan: &LivePlan) {
    while timeout(LONGEST_IDLE, plan.run_ended.notified()).await.is_ok()
        || !lock(&plan.runs).is_empty()
    {}
}

fn interrupted(why: &str) -> PlanResult {
    PlanResult::new(Conclusion::Interrupted, Some(why.into()))
}

/// Ends a plan in the history and the log. One with no `id` never began.
pub(super) async fn record(
    daemon: &Arc<Daemon>,
    id: Option<i64>,
    check: String,
    started_at: Timestamp,
    result: PlanResult,
) -> Result<(), ApiError> {
    let plan = id.map_or("false start".into(), |id| format!("plan {id}"));
    let conclusion = serde_json::json!(result.conclusion);
    let reason = result.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    log(&format!("{plan}, {check}: {}{reason}", conclusion.as_str().unwrap_or_default()));
    let ended = EndedPlan { id, check, started_at, ended_at: Timestamp::now(), result };
    daemon.with_history(move |history| history.end(ended)).await?;
    // A failure has been logged, and loses nothing.
    let _ = daemon.with_history(|history| history.prune(Timestamp::now())).await;
    Ok(())
}
