//! A plan's life in the daemon: its wait, its turn, and its end however that comes.

use std::collections::HashMap;
use std::sync::atomic::AtomicI64;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use tokio::sync::{Notify, Semaphore, SetOnce, mpsc};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::api::{Admission, ApiError, Ending, PlanNews};
use super::intake::Accepted;
use super::queue::Entry;
use super::{Daemon, lock, log};
use crate::suite::Conclusion;

/// How long a plan may keep its turn with no call, as one whose client is suspended would.
const LONGEST_IDLE: Duration = Duration::from_secs(300);
const STOPPING: &str = "the daemon is stopping";
const CLIENT_LEFT: &str = "its client went away";

pub(super) struct LivePlan {
    pub(super) id: i64,
    pub(super) accepted: Accepted,
    /// One for each call that it may have at once.
    pub(super) slots: Semaphore,
    /// What cancels each run that has not ended, by its number.
    pub(super) runs: Mutex<HashMap<u32, CancellationToken>>,
    pub(super) run_ended: Notify,
    /// The size of its saved calls.
    pub(super) kept_bytes: AtomicI64,
    pub(super) cancel: CancellationToken,
    ending: Mutex<Option<Ending>>,
    recorded: SetOnce<Result<(), ApiError>>,
}

impl LivePlan {
    /// Returns once the history has it.
    pub(super) async fn end(&self, ending: Ending) -> Result<(), ApiError> {
        *lock(&self.ending) = Some(ending);
        self.cancel.cancel();
        self.recorded.wait().await.clone()
    }

    async fn left_idle(&self) {
        while timeout(LONGEST_IDLE, self.run_ended.notified()).await.is_ok()
            || !lock(&self.runs).is_empty()
        {}
    }
}

/// Queues `accepted`, or refuses it at once. The plan is cancelled when its news is dropped.
pub(super) fn enter(
    daemon: &Arc<Daemon>,
    accepted: Accepted,
) -> Result<mpsc::Receiver<PlanNews>, ApiError> {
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
    // There is room for all that a plan is told, so no send waits.
    let (news, inbox) = mpsc::channel(4);
    tokio::spawn(attend(daemon.clone(), accepted, entry, news));
    Ok(inbox)
}

async fn attend(
    daemon: Arc<Daemon>,
    accepted: Accepted,
    entry: Entry,
    news: mpsc::Sender<PlanNews>,
) {
    let tell = |item| drop(news.try_send(item));
    let check = accepted.check.clone();
    let id = match daemon.with_history(move |it| it.begin(&check, jiff::Timestamp::now())).await {
        Ok(id) => id,
        Err(ApiError(_, why)) => return tell(PlanNews::Error(why)),
    };
    let room = match entry {
        Entry::Now(room) => Ok(room),
        Entry::Waiting { ahead, room } => {
            tell(PlanNews::Queued { ahead });
            tokio::select! {
                biased;
                () = daemon.draining.cancelled() => Err(STOPPING),
                () = news.closed() => Err(CLIENT_LEFT),
                room = room => Ok(room),
            }
        }
    };
    let room = match room {
        Ok(room) => room,
        Err(why) => {
            // A failure has been logged, and the client is refused anyway.
            let _ = record(&daemon, id, &accepted.check, interrupted(why)).await;
            return tell(PlanNews::Error(why.into()));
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
        ending: Mutex::default(),
        recorded: SetOnce::new(),
    });
    lock(&daemon.live).insert(ticket.clone(), plan.clone());
    tell(PlanNews::Admitted(admission));
    let why = tokio::select! {
        () = plan.cancel.cancelled() => STOPPING,
        () = news.closed() => CLIENT_LEFT,
        () = plan.left_idle() => "its client asked for no call in five minutes",
    };

    lock(&daemon.live).remove(&ticket);
    plan.cancel.cancel();
    let calls_over = plan.slots.acquire_many(at_once as u32).await;
    plan.slots.close();
    drop(calls_over);
    let ending = lock(&plan.ending).take().unwrap_or_else(|| interrupted(why));
    let recorded = record(&daemon, id, &plan.accepted.check, ending).await;
    drop(room);
    plan.recorded.set(recorded).expect("a plan ends once");
}

fn interrupted(why: &str) -> Ending {
    Ending::new(Conclusion::Interrupted, Some(why.into()))
}

/// Ends the plan `id` in the history and the log.
pub(super) async fn record(
    daemon: &Arc<Daemon>,
    id: i64,
    check: &str,
    ending: Ending,
) -> Result<(), ApiError> {
    let conclusion = serde_json::json!(ending.conclusion);
    let reason = ending.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    log(&format!("plan {id}, {check}: {}{reason}", conclusion.as_str().unwrap_or_default()));
    let now = jiff::Timestamp::now();
    daemon.with_history(move |history| history.end(id, &ending, now)).await?;
    // A failure has been logged, and loses nothing.
    let _ = daemon.with_history(move |history| history.prune(now)).await;
    Ok(())
}
