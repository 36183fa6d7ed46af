//! One call that the daemon places: its session, its place in the history, and the updates to its client.

use std::fs::{self, File};
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::api::{ApiError, RunRequest, RunUpdate};
use super::call_files;
use super::history::RunStage;
use super::live_plan::LivePlan;
use super::lock::lock;
use super::state::Daemon;
use crate::outcome::Outcome;
use crate::session::{Progress, Session, harness_error};
use crate::suite::{RunId, RunResult};

/// How long a client may leave a run's updates unread.
const PATIENCE: Duration = Duration::from_secs(60);
const CUT_SHORT: &str = "the daemon stopped during this call";

struct PlacedRun {
    daemon: Arc<Daemon>,
    plan: Arc<LivePlan>,
    number: u32,
    request: RunRequest,
    cancel: CancellationToken,
}

/// Begins the run `number` of `plan`. Dropping the receiver cancels the run.
pub(super) fn start(
    daemon: Arc<Daemon>,
    plan: Arc<LivePlan>,
    number: u32,
    request: RunRequest,
) -> Result<mpsc::Receiver<RunUpdate>, ApiError> {
    let accepted = &plan.accepted;
    let scenario = accepted.scenarios.get(request.scenario);
    let scenario = scenario.ok_or_else(|| ApiError::bad("the plan has no such scenario"))?;
    let session =
        accepted.options.attempt(scenario, &request.url, request.id.attempt, request.id.retry);
    let cancel = plan.cancel.child_token();
    let session = session.map_err(ApiError::bad)?.copies(accepted.copies.clone());
    if session.listens_beyond_loopback() {
        return Err(ApiError::bad("the daemon waits for a bot only on loopback"));
    }
    match lock(&plan.runs).entry(number) {
        std::collections::hash_map::Entry::Vacant(place) => place.insert(cancel.clone()),
        _ => return Err(ApiError(StatusCode::CONFLICT, format!("run {number} is under way"))),
    };
    let (updates, inbox) = mpsc::channel(4);
    tokio::spawn(PlacedRun { daemon, plan, number, request, cancel }.run_to_end(session, updates));
    Ok(inbox)
}

impl PlacedRun {
    async fn run_to_end(self, session: Session, updates: mpsc::Sender<RunUpdate>) {
        let slot = self.cancel.run_until_cancelled(self.plan.slots.acquire()).await;
        let outcome = match &slot {
            Some(Ok(_)) => self.place(session, &updates).await,
            _ => self.failed("the run was interrupted"),
        };
        lock(&self.plan.runs).remove(&self.number);
        self.plan.run_ended.notify_one();
        tell(&updates, RunUpdate::Outcome(outcome.into())).await;
    }

    async fn place(&self, session: Session, updates: &mpsc::Sender<RunUpdate>) -> Outcome {
        let Self { daemon, plan, request, .. } = self;
        let folder = daemon.history.folder.call_dir(plan.id, self.number);
        let retention = daemon.history.retention;
        let may_keep = daemon.keeps_calls
            && !request.warmup
            && (request.send_files || !plan.accepted.alone)
            && retention.has_room(plan.kept_bytes.load(Ordering::Relaxed), 0);
        let session = match (request.send_files, may_keep) {
            (true, _) => session.record_to(&folder),
            (false, true) => session.record_in_passing(folder.clone()),
            (false, false) => session,
        };
        let (started_at, began) = (jiff::Timestamp::now(), Instant::now());
        let result = |outcome| RunResult {
            outcome,
            started_at,
            duration_ms: began.elapsed().as_millis() as u64,
            call_dir: None,
            invalid: Vec::new(),
            bot_log: None,
            bot_log_tail: Vec::new(),
        };
        // This record stands if an engine takes the process down.
        self.save(result(self.failed(CUT_SHORT)), RunStage::Begun).await;
        let outcome = self.follow(session, updates).await;
        // Once open, the files can be sent even if the history lets them go.
        let files = call_files::open_all(&folder);
        let size = call_files::size_on_disk(&folder);
        let add = |kept| (may_keep && retention.has_room(kept, size)).then_some(kept + size);
        let is_kept =
            plan.kept_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok();
        if !is_kept {
            let _ = fs::remove_dir_all(&folder);
        }
        let call_bytes = if is_kept { size } else { 0 };
        self.save(result(outcome.clone()), RunStage::Finished { call_bytes }).await;

        let sent = if request.send_files { send_files(files, updates).await } else { Ok(()) };
        let unsent =
            sent.err().map(|why| harness_error(format!("the call could not be saved: {why}")));
        Outcome { failures: outcome.failures.iter().cloned().chain(unsent).collect(), ..outcome }
    }

    /// The session has a task of its own, so that no reader can hold it up and a panic is an error.
    async fn follow(&self, session: Session, updates: &mpsc::Sender<RunUpdate>) -> Outcome {
        let (steps, mut inbox) = mpsc::unbounded_channel();
        let report = move |step: &Progress| drop(steps.send(step.clone()));
        let call = tokio::spawn(session.cancel_on(self.cancel.clone()).on_progress(report).run());
        let relay = async {
            while let Some(step) = inbox.recv().await {
                if !tell(updates, RunUpdate::Progress(step)).await {
                    return false;
                }
            }
            true
        };
        let is_heard = tokio::select! {
            is_heard = relay => is_heard,
            () = updates.closed() => false,
        };
        if !is_heard {
            self.cancel.cancel();
        }
        call.await.unwrap_or_else(|panic| self.failed(&format!("the call failed: {panic}")))
    }

    async fn save(&self, result: RunResult, stage: RunStage) {
        if !self.request.warmup {
            let id = self.request.id.clone();
            // A failure has been logged, and the client's own result stands.
            let _ = save(&self.daemon, self.plan.id, self.number, id, result, stage).await;
        }
    }

    fn failed(&self, reason: &str) -> Outcome {
        let scenario = self.request.id.scenario.clone();
        Outcome { scenario, failures: vec![harness_error(reason)], ..Outcome::default() }
    }
}

pub(super) async fn save(
    daemon: &Arc<Daemon>,
    plan: i64,
    number: u32,
    id: RunId,
    result: RunResult,
    stage: RunStage,
) -> Result<(), ApiError> {
    daemon.with_history(move |history| history.put_run(plan, number, &id, &result, stage)).await?;
    if let RunStage::Finished { .. } = stage {
        // A long plan must stay within the history's size too. A failure has been logged.
        let _ = daemon.with_history(|history| history.prune(jiff::Timestamp::now())).await;
    }
    Ok(())
}

/// Whether the client is still reading.
async fn tell(updates: &mpsc::Sender<RunUpdate>, item: RunUpdate) -> bool {
    updates.send_timeout(item, PATIENCE).await.is_ok()
}

async fn send_files(
    files: io::Result<Vec<(&str, File)>>,
    updates: &mpsc::Sender<RunUpdate>,
) -> io::Result<()> {
    for (name, file) in files? {
        while let Some(part) = call_files::next_part(&file)? {
            let part = RunUpdate::File { name: name.into(), base64: BASE64_STANDARD.encode(part) };
            if !tell(updates, part).await {
                return Err(io::Error::other("the client did not read it"));
            }
        }
    }
    Ok(())
}
