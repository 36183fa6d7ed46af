//! The command's side of `--daemon`, which loads no model.

mod error;
mod http;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use axum::body::Bytes;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::LocalBoxFuture;
use hyper::Method;
use serde::Serialize;
use tokio::runtime::{Builder, Handle};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

pub(crate) use error::ClientError;

use super::api::{
    Admission, Amendment, CALL_FILES, FalseStart, MOST_REQUEST_BYTES, PlanRequest, PlanResult,
    PlanUpdate, RunRequest, RunUpdate,
};
use super::checks::CheckStatus;
use super::lock::lock;
use crate::outcome::{EngineNames, Outcome};
use crate::scenario::Scenario;
use crate::suite::{Remote, RemoteCall, RunId, RunResult};
use crate::text::printable;
use http::JsonLines;

/// How long a note that changes no result is waited for.
const PATIENCE: Duration = Duration::from_secs(15);

pub(crate) struct Client {
    socket: PathBuf,
    /// Drives the connections, for the life of the process.
    runtime: Handle,
    plan: OnceLock<SentPlan>,
    turn: Mutex<QueuePlace>,
    /// Lets one call ask for a new turn while the others wait.
    renewing: tokio::sync::Mutex<()>,
    is_warmup: AtomicBool,
}

struct SentPlan {
    scenarios: Vec<Arc<Scenario>>,
    body: Bytes,
}

enum QueuePlace {
    /// The daemon knows nothing of this command.
    Unasked,
    /// The plan has its turn for as long as this answer stays open.
    Held { admission: Admission, _answer: JsonLines },
    /// The daemon ended the plan or went down, and has its own record of that.
    Lost,
}

impl Client {
    pub(crate) fn new(socket: PathBuf) -> Result<Self, ClientError> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|error| ClientError::Failed(error.to_string()))?;
        Ok(Self {
            socket,
            runtime: Box::leak(Box::new(runtime)).handle().clone(),
            plan: OnceLock::new(),
            turn: Mutex::new(QueuePlace::Unasked),
            renewing: Default::default(),
            is_warmup: false.into(),
        })
    }

    /// Sends the plan with the files that it names, and waits for its turn unless `interrupted`.
    pub(crate) fn open(
        &self,
        mut request: PlanRequest,
        interrupted: &CancellationToken,
    ) -> Result<(), ClientError> {
        attach_files(&mut request)?;
        let body = encode(&request)?;
        if body.len() > MOST_REQUEST_BYTES {
            return Err(too_large());
        }
        self.plan.get_or_init(|| SentPlan { scenarios: request.scenarios, body });
        let ticket = self.runtime.block_on(interrupted.run_until_cancelled(self.ticket()));
        let left = || ClientError::Failed("interrupted while waiting for the daemon".into());
        ticket.ok_or_else(left)?.map(drop)
    }

    pub(crate) fn checks(&self) -> Result<Vec<CheckStatus>, ClientError> {
        let asked =
            async { self.send(Method::GET, "/v1/checks".into(), Bytes::new()).await?.next().await };
        self.runtime.block_on(patiently(asked))
    }

    pub(crate) fn first_engines(&self) -> Option<EngineNames> {
        let QueuePlace::Held { admission, .. } = &*lock(&self.turn) else { return None };
        admission.engines.first().cloned()
    }

    pub(crate) fn set_warmup(&self, is_warmup: bool) {
        self.is_warmup.store(is_warmup, Ordering::Relaxed);
    }

    /// Says how the command ended. A named check that never had a plan queued is noted too.
    pub(crate) fn end(&self, check: Option<&str>, ending: &PlanResult) -> Result<(), ClientError> {
        let is_unasked = matches!(*lock(&self.turn), QueuePlace::Unasked);
        let (route, body) = match (self.held_ticket(), check.filter(|_| is_unasked)) {
            (Some(ticket), _) => (format!("/v1/tickets/{ticket}/end"), encode(ending)?),
            (None, Some(check)) => {
                let note = FalseStart { check: check.into(), reason: ending.reason.clone() };
                ("/v1/false-starts".into(), encode(&note)?)
            }
            (None, None) => return Ok(()),
        };
        self.runtime.block_on(self.note(Method::POST, route, body))
    }

    async fn send(
        &self,
        method: Method,
        route: String,
        body: Bytes,
    ) -> Result<JsonLines, ClientError> {
        let sent = self.runtime.spawn(http::request(self.socket.clone(), method, route, body));
        sent.await.map_err(|panic| ClientError::Failed(panic.to_string()))?
    }

    async fn note(&self, method: Method, route: String, body: Bytes) -> Result<(), ClientError> {
        patiently(self.send(method, route, body)).await.map(drop)
    }

    fn held_ticket(&self) -> Option<String> {
        let QueuePlace::Held { admission, .. } = &*lock(&self.turn) else { return None };
        Some(admission.ticket.clone())
    }

    /// Asks for a turn if none is held, so that a plan goes on once a daemon has come back.
    async fn ticket(&self) -> Result<String, ClientError> {
        let _alone = self.renewing.lock().await;
        if let Some(ticket) = self.held_ticket() {
            return Ok(ticket);
        }
        let body = self.sent_plan().body.clone();
        let sent = self.send(Method::POST, "/v1/plans".into(), body).await;
        if matches!(sent, Ok(_) | Err(ClientError::Unreachable(_))) {
            *lock(&self.turn) = QueuePlace::Lost;
        }
        let mut answer = sent?;
        loop {
            match answer.next().await? {
                PlanUpdate::Queued { ahead } => {
                    crate::report::remark(&format!(
                        "note: waiting for the daemon, at place {}",
                        ahead + 1
                    ));
                }
                PlanUpdate::Error(why) => return Err(ClientError::Failed(printable(&why))),
                PlanUpdate::Admitted(admission) => {
                    let ticket = admission.ticket.clone();
                    *lock(&self.turn) = QueuePlace::Held { admission, _answer: answer };
                    return Ok(ticket);
                }
            }
        }
    }

    fn sent_plan(&self) -> &SentPlan {
        self.plan.get().expect("a plan is opened before its calls")
    }

    async fn place(&self, call: &RemoteCall<'_>) -> Result<Outcome, ClientError> {
        let ticket = unless_cancelled(call, self.ticket()).await?;
        let placed = self.place_with(&ticket, call).await;
        if let Err(ClientError::Lost | ClientError::Ended | ClientError::Unreachable(_)) = placed {
            let mut turn = lock(&self.turn);
            if matches!(&*turn, QueuePlace::Held { admission, .. } if admission.ticket == ticket) {
                *turn = QueuePlace::Lost;
            }
        }
        placed
    }

    async fn place_with(
        &self,
        ticket: &str,
        call: &RemoteCall<'_>,
    ) -> Result<Outcome, ClientError> {
        let mut scenarios = self.sent_plan().scenarios.iter();
        let scenario = scenarios.position(|it| std::ptr::eq(&**it, call.scenario));
        let request = RunRequest {
            id: call.id.clone(),
            scenario: scenario.expect("a call is of its plan's scenario"),
            url: call.url.into(),
            send_files: call.call_dir.is_some(),
            warmup: self.is_warmup.load(Ordering::Relaxed),
        };
        let route = run_route(ticket, call.run);
        let sent = self.send(Method::POST, route.clone(), encode(&request)?);
        let mut answer = unless_cancelled(call, sent).await?;
        let (mut is_cancelled, mut file) = (false, None);
        loop {
            let update = tokio::select! {
                update = answer.next() => update?,
                // The daemon hangs up, and still sends what was recorded.
                () = call.cancel.cancelled(), if !is_cancelled => {
                    is_cancelled = true;
                    self.note(Method::DELETE, route.clone(), Bytes::new()).await?;
                    continue;
                }
            };
            match (update, &call.call_dir) {
                (RunUpdate::Progress(progress), _) => (call.report)(&progress),
                (RunUpdate::Outcome(outcome), _) => return Ok(*outcome),
                (RunUpdate::File { .. }, None) => {}
                (RunUpdate::File { name, base64 }, Some(dir)) => {
                    save_part(&mut file, dir, name, &base64).map_err(|error| {
                        let dir = dir.display();
                        ClientError::Failed(format!("the call could not be saved: {dir}: {error}"))
                    })?;
                }
            }
        }
    }
}

impl Remote for Client {
    fn call<'a>(&'a self, call: RemoteCall<'a>) -> LocalBoxFuture<'a, Result<Outcome, String>> {
        Box::pin(async move {
            let placed = match self.place(&call).await {
                // The bot has not been called, so a new turn can take it up.
                Err(ClientError::Ended) if !call.cancel.is_cancelled() => self.place(&call).await,
                placed => placed,
            };
            placed.map_err(|error| error.to_string())
        })
    }

    fn amend<'a>(
        &'a self,
        run: usize,
        id: &'a RunId,
        result: &'a RunResult,
    ) -> LocalBoxFuture<'a, ()> {
        Box::pin(async move {
            let result = RunResult { call_dir: None, bot_log: None, ..result.clone() };
            let amendment = encode(&Amendment { id: id.clone(), result });
            if let (Some(ticket), Ok(body)) = (self.held_ticket(), amendment) {
                // The plan's ending carries the verdict even without this.
                let _ = self.note(Method::PUT, run_route(&ticket, run), body).await;
            }
        })
    }
}

async fn unless_cancelled<T>(
    call: &RemoteCall<'_>,
    step: impl Future<Output = Result<T, ClientError>>,
) -> Result<T, ClientError> {
    let interrupted = || Err(ClientError::Failed("the run was interrupted".into()));
    call.cancel.run_until_cancelled(step).await.unwrap_or_else(interrupted)
}

fn run_route(ticket: &str, run: usize) -> String {
    format!("/v1/tickets/{ticket}/runs/{run}")
}

fn encode(value: &impl Serialize) -> Result<Bytes, ClientError> {
    let unsendable =
        |error| ClientError::Usage(format!("this cannot be sent to a daemon: {error}"));
    serde_json::to_vec(value).map(Into::into).map_err(unsendable)
}

async fn patiently<T>(
    answer: impl Future<Output = Result<T, ClientError>>,
) -> Result<T, ClientError> {
    let late = |_| ClientError::Failed(format!("it gave no answer in {PATIENCE:?}"));
    timeout(PATIENCE, answer).await.map_err(late)?
}

fn attach_files(request: &mut PlanRequest) -> Result<(), ClientError> {
    let mut total = 0;
    for scenario in &request.scenarios {
        for path in Scenario::clone(scenario).files_mut() {
            if request.files.contains_key(path) {
                continue;
            }
            let unread = |error| ClientError::Usage(format!("cannot read {path:?}: {error}"));
            total += path.metadata().map_err(unread)?.len();
            if total > MOST_REQUEST_BYTES as u64 {
                return Err(too_large());
            }
            let bytes = fs::read(&path).map_err(unread)?;
            request.files.insert(path.clone(), BASE64_STANDARD.encode(bytes));
        }
    }
    Ok(())
}

fn too_large() -> ClientError {
    ClientError::Usage(format!(
        "with its recordings and images, the plan is over the daemon's limit of {} MiB; \
         split it with --shard, or save the recordings as FLAC",
        MOST_REQUEST_BYTES >> 20
    ))
}

/// `open` is the file that the last part went to.
fn save_part(
    open: &mut Option<(String, File)>,
    dir: &Path,
    name: String,
    base64: &str,
) -> io::Result<()> {
    if !CALL_FILES.contains(&name.as_str()) {
        return Err(io::Error::other(format!("{name:?} is no file of a call")));
    }
    let (_, file) = match open.take().filter(|(last, _)| *last == name) {
        Some(same) => open.insert(same),
        None => {
            fs::create_dir_all(dir)?;
            open.insert((name.clone(), File::create(dir.join(name))?))
        }
    };
    file.write_all(&BASE64_STANDARD.decode(base64).map_err(io::Error::other)?)
}
