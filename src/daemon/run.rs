//! One call that the daemon places: its session, its place in the history, and its news.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::sync::mpsc;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use super::api::{ApiError, CALL_FILES, RunNews, RunRequest};
use super::history::Stage;
use super::plan::LivePlan;
use super::{Daemon, lock};
use crate::outcome::Outcome;
use crate::session::{Progress, Session, harness_error};
use crate::suite::{RunId, RunResult};

const PART_BYTES: u64 = 192 << 10;
/// How long a client may leave its news unread.
const PATIENCE: Duration = Duration::from_secs(60);
const CUT_SHORT: &str = "the daemon stopped during this call";

struct Run {
    daemon: Arc<Daemon>,
    plan: Arc<LivePlan>,
    number: u32,
    request: RunRequest,
    cancel: CancellationToken,
}

/// Begins the run `number` of `plan`. It is cancelled when its news is dropped.
pub(super) fn start(
    daemon: Arc<Daemon>,
    plan: Arc<LivePlan>,
    number: u32,
    request: RunRequest,
) -> Result<mpsc::Receiver<RunNews>, ApiError> {
    let accepted = &plan.accepted;
    let scenario = accepted.scenarios.get(request.scenario);
    let scenario = scenario.ok_or_else(|| ApiError::bad("the plan has no such scenario"))?;
    let session = accepted.options.attempt(scenario, &request.url, request.id.attempt);
    let cancel = plan.cancel.child_token();
    let session = session.map_err(ApiError::bad)?.copies(accepted.copies.clone());
    match lock(&plan.runs).entry(number) {
        std::collections::hash_map::Entry::Vacant(place) => place.insert(cancel.clone()),
        _ => return Err(ApiError(StatusCode::CONFLICT, format!("run {number} is under way"))),
    };
    let (news, inbox) = mpsc::channel(4);
    tokio::spawn(Run { daemon, plan, number, request, cancel }.attend(session, news));
    Ok(inbox)
}

impl Run {
    async fn attend(self, session: Session, news: mpsc::Sender<RunNews>) {
        let slot = self.cancel.run_until_cancelled(self.plan.slots.acquire()).await;
        let outcome = match &slot {
            Some(Ok(_)) => self.place(session, &news).await,
            _ => self.failed("the run was interrupted"),
        };
        lock(&self.plan.runs).remove(&self.number);
        self.plan.run_ended.notify_one();
        tell(&news, RunNews::Outcome(outcome.into())).await;
    }

    async fn place(&self, session: Session, news: &mpsc::Sender<RunNews>) -> Outcome {
        let Self { daemon, plan, request, .. } = self;
        let folder = daemon.history.call_dir(plan.id, self.number);
        let keeps = daemon.keeps_calls
            && !request.warmup
            && (request.send_files || !plan.accepted.alone)
            && plan.kept_bytes.load(Ordering::Relaxed) < daemon.history.most_bytes_of_a_plan();
        let session = match (request.send_files, keeps) {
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
            bot_log: None,
            bot_log_tail: Vec::new(),
        };
        // This is what stands if an engine takes the process down.
        self.save(result(self.failed(CUT_SHORT)), Stage::Begun).await;
        let outcome = self.follow(session, news).await;
        let call_bytes = if keeps { size_of_call(&folder) } else { 0 };
        plan.kept_bytes.fetch_add(call_bytes, Ordering::Relaxed);
        self.save(result(outcome.clone()), Stage::Finished { call_bytes }).await;

        let sent = if request.send_files { send_files(&folder, news).await } else { Ok(()) };
        if !keeps {
            let _ = fs::remove_dir_all(&folder);
        }
        let unsent =
            sent.err().map(|why| harness_error(format!("the call could not be saved: {why}")));
        Outcome { failures: outcome.failures.iter().cloned().chain(unsent).collect(), ..outcome }
    }

    /// The session has a task of its own, so that no reader can hold it up and a panic is an error.
    async fn follow(&self, session: Session, news: &mpsc::Sender<RunNews>) -> Outcome {
        let (steps, mut inbox) = mpsc::unbounded_channel();
        let report = move |step: &Progress| drop(steps.send(step.clone()));
        let call = tokio::spawn(session.cancel_on(self.cancel.clone()).on_progress(report).run());
        let relay = async {
            while let Some(step) = inbox.recv().await {
                if !tell(news, RunNews::Progress(step)).await {
                    return false;
                }
            }
            true
        };
        let is_heard = tokio::select! {
            is_heard = relay => is_heard,
            () = news.closed() => false,
        };
        if !is_heard {
            self.cancel.cancel();
        }
        call.await.unwrap_or_else(|panic| self.failed(&format!("the call failed: {panic}")))
    }

    async fn save(&self, result: RunResult, stage: Stage) {
        if !self.request.warmup {
            let id = self.request.id.clone();
            // It has been logged, and the client's own result stands.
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
    stage: Stage,
) -> Result<(), ApiError> {
    daemon.with_history(move |history| history.put_run(plan, number, &id, &result, stage)).await
}

/// Whether the client is still reading.
async fn tell(news: &mpsc::Sender<RunNews>, item: RunNews) -> bool {
    news.send_timeout(item, PATIENCE).await.is_ok()
}

fn files_of_call(folder: &Path) -> impl Iterator<Item = (&'static str, PathBuf)> {
    CALL_FILES.map(|name| (name, folder.join(name))).into_iter().filter(|(_, path)| path.is_file())
}

fn size_of_call(folder: &Path) -> i64 {
    let sizes = files_of_call(folder).filter_map(|(_, path)| path.metadata().ok());
    sizes.map(|file| file.len() as i64).sum()
}

async fn send_files(folder: &Path, news: &mpsc::Sender<RunNews>) -> std::io::Result<()> {
    for (name, path) in files_of_call(folder) {
        let file = File::open(path)?;
        loop {
            let mut part = Vec::new();
            if block_in_place(|| (&file).take(PART_BYTES).read_to_end(&mut part))? == 0 {
                break;
            }
            let part = RunNews::File { name: name.into(), base64: BASE64_STANDARD.encode(part) };
            if !tell(news, part).await {
                return Err(std::io::Error::other("the client did not read it"));
            }
        }
    }
    Ok(())
}
