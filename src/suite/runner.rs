//! Runs a plan: each run becomes a [`Session`], and all that happens becomes events.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio_util::sync::CancellationToken;

use super::plan::Run;
use super::queue::Queue;
use super::spawn::{self, BotCommand, BotProcess, Port, SpawnError, spawned_url};
use super::{CallOptions, Gate, Plan, RemoteCall, RunEvent, RunResult, Summary, Work};
use crate::outcome::{Failure, FailureKind, Outcome, Status};
use crate::scenario::Scenario;
use crate::session::{self, Progress, harness_error};

/// How long a session has to report for itself that its bot died between the connection and
/// being ready.
const TIME_TO_NOTICE_EXIT: Duration = Duration::from_millis(250);

/// Runs one plan.
pub(crate) struct Runner {
    pub(crate) options: CallOptions,
    pub(crate) gate: Gate,
    /// Where each call gets a folder, if calls are saved.
    pub(crate) calls_dir: Option<PathBuf>,
    /// Where spawned bots' output goes.
    pub(crate) logs_dir: PathBuf,
    /// Unbounded, so that no reporter can hold up a call.
    pub(crate) events: Sender<RunEvent>,
    /// Ends the calls in progress, and starts no more.
    pub(crate) cancel: CancellationToken,
}

impl Runner {
    /// Returns when every run has ended and every spawned bot is gone.
    pub(crate) async fn run(self, plan: Plan) -> Summary {
        let Plan { runs, concurrency, ramp, is_incomplete, .. } = plan;
        let began = Instant::now();
        let ids = runs.iter().map(|run| run.id.clone()).collect();
        self.emit(RunEvent::Planned { runs: ids, concurrency });

        let mut statuses = vec![None; runs.len()];
        let mut queue = Queue::new(runs.iter().map(|run| run.group).collect(), concurrency);
        let mut running = FuturesUnordered::new();
        loop {
            while !self.cancel.is_cancelled()
                && let Some(index) = queue.start()
            {
                let share =
                    if index < concurrency { index as f64 / concurrency as f64 } else { 0.0 };
                running.push(self.run_one(index, &runs[index], ramp.mul_f64(share)));
            }
            let Some((index, status)) = running.next().await else { break };
            statuses[index] = Some(status);
            queue.finish(index);
        }

        let interrupted = is_incomplete || self.cancel.is_cancelled();
        let summary = Summary::new(&runs, &statuses, self.gate, interrupted, began.elapsed());
        self.emit(RunEvent::Ended(summary.clone()));
        summary
    }

    fn emit(&self, event: RunEvent) {
        // Nobody listening is no reason to stop.
        let _ = self.events.send(event);
    }

    async fn run_one(&self, index: usize, run: &Run, delay: Duration) -> (usize, Status) {
        if !delay.is_zero() {
            self.cancel.run_until_cancelled(tokio::time::sleep(delay)).await;
        }
        self.emit(RunEvent::Started { run: index });
        let (started_at, began) = (jiff::Timestamp::now(), Instant::now());
        let mut attempt = Attempt::new(self, index, run);
        let outcome = match &run.work {
            Work::Call { scenario, url } => attempt.call(scenario, url).await,
            Work::Spawn { scenario, command } => attempt.spawn_and_call(scenario, command).await,
            Work::Replay { call_dir, edited } => attempt.replay(call_dir, edited.as_deref()).await,
            Work::Restate(outcome) => outcome.as_ref().clone(),
        };
        let status = outcome.status();
        let result = RunResult {
            started_at,
            duration_ms: began.elapsed().as_millis() as u64,
            call_dir: attempt.call_dir().filter(|dir| dir.is_dir()),
            bot_log_tail: attempt.log_tail(&outcome),
            bot_log: attempt.bot_log,
            outcome,
        };
        if let (Some(remote), Work::Spawn { .. }) = (&self.options.remote, &run.work)
            && !result.outcome.failures.is_empty()
        {
            remote.amend(index, &run.id, &result).await;
        }
        // The result goes out first, since a bot may take seconds to stop.
        self.emit(RunEvent::Finished { run: index, result: Box::new(result) });
        if let Some((bot, _port)) = attempt.bot {
            bot.stop().await;
        }
        (index, status)
    }
}

/// One run in progress.
struct Attempt<'a> {
    runner: &'a Runner,
    index: usize,
    run: &'a Run,
    cancel: CancellationToken,
    connected: Arc<AtomicBool>,
    bot: Option<(BotProcess, Port)>,
    bot_log: Option<PathBuf>,
}

impl<'a> Attempt<'a> {
    fn new(runner: &'a Runner, index: usize, run: &'a Run) -> Self {
        let cancel = runner.cancel.child_token();
        Self { runner, index, run, cancel, connected: Arc::default(), bot: None, bot_log: None }
    }

    fn call_dir(&self) -> Option<PathBuf> {
        Some(self.runner.calls_dir.as_ref()?.join(&self.run.id.file_name))
    }

    async fn call(&self, scenario: &Scenario, url: &str) -> Outcome {
        let (run, events, connected) =
            (self.index, self.runner.events.clone(), self.connected.clone());
        let report = move |progress: &Progress| {
            connected.fetch_or(matches!(progress, Progress::Connected), Ordering::Relaxed);
            let _ = events.send(RunEvent::Progress { run, progress: progress.clone() });
        };
        let (options, id) = (&self.runner.options, &self.run.id);
        if let Some(remote) = &options.remote {
            let (call_dir, cancel) = (self.call_dir(), &self.cancel);
            let call = RemoteCall { run, id, scenario, url, call_dir, cancel, report: &report };
            return remote.call(call).await.unwrap_or_else(|why| {
                report(&Progress::Failed(harness_error(&why)));
                self.failed(harness_error(why))
            });
        }
        let mut session = match options.attempt(scenario, url, id.attempt) {
            Ok(session) => session,
            Err(error) => return self.failed(harness_error(error)),
        };
        if let Some(dir) = self.call_dir() {
            session = session.record_to(dir);
        }
        session.cancel_on(self.cancel.clone()).on_progress(report).run().await
    }

    async fn spawn_and_call(&mut self, scenario: &Scenario, command: &BotCommand) -> Outcome {
        let first = u16::try_from(usize::from(command.base_port) + self.index);
        let port = match Port::claim(first.unwrap_or(command.base_port)) {
            Ok(port) => port,
            Err(error) => {
                return self.failed(harness_error(format!("no port for the bot: {error}")));
            }
        };
        let file =
            |suffix| self.runner.logs_dir.join(format!("{}.{suffix}", self.run.id.file_name));
        let log = file("log");
        let spawned = BotProcess::spawn(command, port.number, &log, &file("body.json"));
        self.bot_log = log.is_file().then_some(log);
        let mut bot = match spawned {
            Ok(bot) => bot,
            Err(error @ SpawnError::Command { .. }) => return self.failed(never_started(error)),
            Err(error) => return self.failed(harness_error(error)),
        };
        let outcome = self.call_while_alive(scenario, &spawned_url(port.number), &mut bot).await;
        self.bot = Some((bot, port));
        outcome
    }

    /// The session retries until the bot listens, which a dead bot never will.
    async fn call_while_alive(
        &self,
        scenario: &Scenario,
        url: &str,
        bot: &mut BotProcess,
    ) -> Outcome {
        let mut call = std::pin::pin!(self.call(scenario, url));
        let status = tokio::select! {
            outcome = &mut call => return outcome,
            status = bot.exited() => status,
        };
        if self.connected.load(Ordering::Relaxed) || self.cancel.is_cancelled() {
            return call.await;
        }
        if let Ok(outcome) = tokio::time::timeout(TIME_TO_NOTICE_EXIT, &mut call).await {
            return outcome;
        }
        self.cancel.cancel();
        let failure = never_started(format!("its process ended ({status}) before it took a call"));
        let outcome = call.await;
        // What the session saved tells of a cancelled call, and there was no call.
        if let Some(dir) = self.call_dir() {
            let _ = std::fs::remove_dir_all(dir);
        }
        Outcome { failures: vec![failure], ..outcome }
    }

    async fn replay(&self, call_dir: &Path, edited: Option<&Scenario>) -> Outcome {
        let CallOptions { engines, fail_when_unsure, .. } = &self.runner.options;
        let replay = session::replay(call_dir, edited.cloned(), engines.clone(), *fail_when_unsure);
        match self.cancel.run_until_cancelled(replay).await {
            Some(Ok(outcome)) => outcome,
            Some(Err(error)) => self.failed(harness_error(error)),
            None => self.failed(harness_error("the replay was interrupted")),
        }
    }

    fn failed(&self, failure: Failure) -> Outcome {
        let scenario = self.run.id.scenario.clone();
        Outcome { scenario, failures: vec![failure], ..Outcome::default() }
    }

    /// The end of the bot's log, for the failures whose cause is likely to be there.
    fn log_tail(&self, outcome: &Outcome) -> Vec<String> {
        use FailureKind::{BotEnded, ClosedBeforeReady, ConnectFailed, HandshakeTimeout};
        let in_log = |failure: &Failure| {
            matches!(failure.kind, ConnectFailed | ClosedBeforeReady | HandshakeTimeout | BotEnded)
        };
        let log = self.bot_log.as_ref().filter(|_| outcome.failures.iter().any(in_log));
        log.and_then(|log| spawn::tail(log).ok()).unwrap_or_default()
    }
}

fn never_started(why: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::ConnectFailed, "<connect>", format!("the bot never started: {why}"))
}
