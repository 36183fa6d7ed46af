//! One run in progress: a call, with the bot that is spawned for it, or a replay.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use tokio::sync::SetOnce;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::spawn::{self, BotCommand, BotLog, BotProcess, Port, PortOwner, SpawnError};
use super::{CallOptions, RemoteCall, RunEvent, RunId, Work};
use crate::outcome::{Failure, FailureKind, Outcome, Status};
use crate::scenario::{EventKind, Scenario};
use crate::session::{self, Progress, harness_error};
use crate::store::call_folder;

/// How long a session has to report for itself that its bot died between the connection and
/// being ready.
const TIME_TO_NOTICE_EXIT: Duration = Duration::from_millis(250);

type Spawned = Result<BotProcess, Box<Failure>>;

pub(super) struct Attempt<'a> {
    /// The run's place in its plan.
    index: usize,
    id: &'a RunId,
    options: &'a CallOptions,
    events: &'a Sender<RunEvent>,
    call_dir: Option<&'a Path>,
    cancel: CancellationToken,
    connected: Arc<SetOnce<()>>,
    /// Set once the call waits for a bot that is to be spawned.
    listening: Option<Arc<SetOnce<()>>>,
    bot: Option<(BotProcess, Port)>,
    log: Option<BotLog>,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(
        index: usize,
        id: &'a RunId,
        options: &'a CallOptions,
        events: &'a Sender<RunEvent>,
        call_dir: Option<&'a Path>,
        cancel: CancellationToken,
    ) -> Self {
        let connected = Arc::default();
        let (listening, bot, log) = (None, None, None);
        Self { index, id, options, events, call_dir, cancel, connected, listening, bot, log }
    }

    pub(super) async fn perform(&mut self, work: &Work, logs_dir: &Path) -> Outcome {
        match work {
            Work::Call { scenario, url } => self.call(scenario, url).await,
            Work::Spawn { scenario, command } => {
                self.spawn_and_call(scenario, command, logs_dir).await
            }
            Work::Replay { call_dir, edited } => self.replay(call_dir, edited.as_deref()).await,
            Work::Score { scenario, source, scorer } => {
                let folder = self.call_dir.map(Path::to_owned);
                scorer.clone().score(scenario.clone(), source.clone(), folder, &self.cancel).await
            }
            Work::Kept(call_dir) => call_folder::saved_outcome(call_dir)
                .unwrap_or_else(|it| self.failed(harness_error(it))),
            Work::Restate(outcome) => outcome.as_ref().clone(),
        }
    }

    async fn call(&self, scenario: &Scenario, url: &str) -> Outcome {
        let Self { index: run, id, options, .. } = *self;
        let (events, connected) = (self.events.clone(), self.connected.clone());
        let listening = self.listening.clone();
        let report = move |progress: &Progress| {
            match (progress, &listening) {
                (Progress::Connected, _) => drop(connected.set(())),
                // Nobody need be asked to start the bot.
                (Progress::Listening(_), Some(listening)) => return drop(listening.set(())),
                _ => {}
            }
            let _ = events.send(RunEvent::Progress { run, progress: progress.clone() });
        };
        if let Some(remote) = &options.remote {
            let (call_dir, cancel) = (self.call_dir.map(Path::to_owned), &self.cancel);
            let call = RemoteCall { run, id, scenario, url, call_dir, cancel, report: &report };
            return remote.call(call).await.unwrap_or_else(|why| {
                report(&Progress::Failed(harness_error(&why)));
                self.failed(harness_error(why))
            });
        }
        let mut session = match options.attempt(scenario, url, id.attempt, id.retry) {
            Ok(session) => session,
            Err(error) => return self.failed(harness_error(error)),
        };
        if let Some(dir) = self.call_dir {
            session = session.record_to(dir);
        }
        session.cancel_on(self.cancel.clone()).on_progress(report).run().await
    }

    /// Starts a bot, with its files in `logs_dir`, and calls it.
    async fn spawn_and_call(
        &mut self,
        scenario: &Scenario,
        command: &BotCommand,
        logs_dir: &Path,
    ) -> Outcome {
        let (port, spawn) = match self.make_room(command, logs_dir) {
            Ok(room) => room,
            Err(failure) => return self.failed(*failure),
        };
        let wire = scenario.wire.capabilities();
        if wire.waits_for_bot {
            return self.await_and_spawn(scenario, &command.url_at(port.number), port, spawn).await;
        }
        let mut bot = match spawn() {
            Ok(bot) => bot,
            Err(failure) => return self.failed(*failure),
        };
        let (connected, number, group) = (self.connected.clone(), port.number, bot.group());
        let may_use_udp = wire.may_use_udp;
        let inspection = tokio::spawn(async move {
            connected.wait().await;
            spawn_blocking(move || spawn::group_holds_port(group, number, may_use_udp)).await
        });
        let url = command.url_at(number);
        let (outcome, early_exit) = self.while_alive(self.call(scenario, &url), &mut bot).await;
        if !self.connected.initialized() {
            inspection.abort();
        }
        let reached_a_bot = self.connected.initialized() && outcome.status() != Status::Error;
        if !(reached_a_bot || outcome.passed()) || matches!(inspection.await, Ok(Ok(true))) {
            self.bot = Some((bot, port));
            return outcome;
        }
        let owner = match early_exit {
            Some(status) => {
                bot.stop().await;
                PortOwner::Other(Some(status))
            }
            None => spawn::stop_and_find_owner(bot, &port).await,
        };
        match owner {
            PortOwner::Bot => outcome,
            PortOwner::Unknown if !outcome.passed() => outcome,
            PortOwner::Unknown => self.without_call(unproven_bot(
                number,
                "closed while the bot ran on, or the bot then failed",
            )),
            PortOwner::Other(None) => {
                self.without_call(unproven_bot(number, "was still open after the bot was stopped"))
            }
            PortOwner::Other(Some(status)) => self.without_call(never_started(format!(
                "its process ended ({status}), and another process took the call on port {number}"
            ))),
        }
    }

    /// Starts a bot that connects to its caller, once the call waits for it.
    async fn await_and_spawn(
        &mut self,
        scenario: &Scenario,
        url: &str,
        port: Port,
        spawn: impl FnOnce() -> Spawned,
    ) -> Outcome {
        let listening = self.listening.insert(Arc::default()).clone();
        let (mut outcome, mut bot) = {
            let mut call = pin!(self.call(scenario, url));
            tokio::select! {
                outcome = &mut call => return outcome,
                _ = listening.wait() => {}
            }
            match spawn() {
                Ok(mut bot) => (self.while_alive(call, &mut bot).await.0, bot),
                Err(failure) => {
                    self.cancel.cancel();
                    call.await;
                    return self.without_call(*failure);
                }
            }
        };
        // Its connection closes alike whether it leaves or dies.
        let has_left =
            outcome.events_seen.iter().any(|it| it["type"] == EventKind::BotEnded.name());
        if has_left
            && outcome.passed()
            && let Ok(status) = tokio::time::timeout(TIME_TO_NOTICE_EXIT, bot.exited()).await
            && !status.success()
        {
            let reason = format!("the bot did not hang up: its process ended ({status})");
            outcome.failures.push(Failure::new(FailureKind::BotEnded, "<process>", reason));
        }
        self.bot = Some((bot, port));
        outcome
    }

    /// Claims a port and opens a log. Gives the port, and what starts the bot on it.
    fn make_room<'b>(
        &mut self,
        command: &'b BotCommand,
        logs_dir: &Path,
    ) -> Result<(Port, impl FnOnce() -> Spawned + use<'b>), Box<Failure>> {
        let first = u16::try_from(usize::from(command.base_port) + self.index);
        let port = Port::claim(first.unwrap_or(command.base_port))
            .map_err(|error| harness_error(format!("no port for the bot: {error}")))?;
        let file = |suffix| logs_dir.join(format!("{}.{suffix}", self.id.file_name));
        let redaction = Some(&self.options.redact).filter(|it| !it.is_empty());
        let (log, output) =
            BotLog::create(file("log"), redaction.map(|it| it.in_passing(Default::default())))
                .map_err(|error| {
                    harness_error(format!("cannot write {:?}: {error}", file("log")))
                })?;
        self.log = Some(log);
        let (number, body) = (port.number, file("body.json"));
        Ok((port, move || {
            BotProcess::spawn(command, number, output, &body).map_err(|error| match error {
                SpawnError::Command { .. } => never_started(error).into(),
                _ => harness_error(error).into(),
            })
        }))
    }

    /// The session retries until the bot listens, which a dead bot never will. The status is the
    /// bot's, if it exited before anything answered.
    async fn while_alive(
        &self,
        call: impl Future<Output = Outcome>,
        bot: &mut BotProcess,
    ) -> (Outcome, Option<ExitStatus>) {
        let mut call = pin!(call);
        let status = tokio::select! {
            outcome = &mut call => return (outcome, None),
            status = bot.exited() => status,
        };
        if self.connected.initialized() || self.cancel.is_cancelled() {
            return (call.await, None);
        }
        if let Ok(outcome) = tokio::time::timeout(TIME_TO_NOTICE_EXIT, &mut call).await {
            return (outcome, Some(status));
        }
        self.cancel.cancel();
        let failure = never_started(format!("its process ended ({status}) before it took a call"));
        let engines = call.await.engines;
        (Outcome { engines, ..self.without_call(failure) }, Some(status))
    }

    async fn replay(&self, call_dir: &Path, edited: Option<&Scenario>) -> Outcome {
        let CallOptions { engines, fail_when_unsure, .. } = self.options;
        let replay = session::replay(call_dir, edited.cloned(), engines.clone(), *fail_when_unsure);
        match self.cancel.run_until_cancelled(replay).await {
            Some(Ok(outcome)) => outcome,
            Some(Err(error)) => self.failed(harness_error(error)),
            None => self.failed(harness_error("the replay was interrupted")),
        }
    }

    fn failed(&self, failure: Failure) -> Outcome {
        let scenario = self.id.scenario.clone();
        Outcome { scenario, failures: vec![failure], ..Outcome::default() }
    }

    /// The outcome of a run that never called its bot. What the session saved is removed, since a
    /// replay would take it for the bot's.
    fn without_call(&self, failure: Failure) -> Outcome {
        let removal = self.call_dir.map_or(Ok(()), call_folder::remove);
        let mut outcome = self.failed(failure);
        let unremoved = |error| harness_error(format!("cannot remove the saved call: {error}"));
        outcome.failures.extend(removal.err().map(unremoved));
        outcome
    }

    pub(super) fn log_path(&self) -> Option<PathBuf> {
        self.log.as_ref().map(|log| log.path.clone())
    }

    /// The end of the bot's log, for the failures whose cause is likely to be there.
    pub(super) async fn log_tail(&self, outcome: &Outcome) -> Vec<String> {
        use FailureKind::{BotEnded, ClosedBeforeReady, ConnectFailed, HandshakeTimeout};
        let in_log = |failure: &Failure| {
            matches!(failure.kind, ConnectFailed | ClosedBeforeReady | HandshakeTimeout | BotEnded)
        };
        match &self.log {
            Some(log) if outcome.failures.iter().any(in_log) => {
                log.tail().await.unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    /// Returns when a spawned bot is gone, and its log is whole.
    pub(super) async fn stop_bot(self) {
        if let Some((bot, _port)) = self.bot {
            bot.stop().await;
        }
        if let Some(log) = self.log {
            log.catch_up().await;
        }
    }
}

fn never_started(why: impl Display) -> Failure {
    Failure::new(FailureKind::ConnectFailed, "<connect>", format!("the bot never started: {why}"))
}

fn unproven_bot(port: u16, what_the_port_did: &str) -> Failure {
    let reason = format!(
        "the call may have gone to another process: the bot's own did not hold port {port}, which \
         {what_the_port_did}"
    );
    let hint = "move away from the other process with --base-port; a command that starts a \
                container must stop it on SIGTERM";
    Failure { hint: Some(hint.into()), ..harness_error(reason) }
}
