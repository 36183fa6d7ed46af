//! One scenario against one bot, from loading its engines to its outcome.

mod call;
mod cast;
mod connection;
mod line;
pub mod pcm_path;
mod progress;
mod replay;
mod rescore;
mod scripted;
mod simulated;
mod transcription;
mod verdicts;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use crate::engines::{EngineError, Engines, Speech, Transcriber};
use crate::judge::Judge;
use crate::outcome::{Failure, FailureKind, Outcome};
use crate::scenario::{Modality, Plot, Scenario, WireKind};
use crate::script::Rules;
use crate::store::StoreError;
use crate::store::call_folder::{Header, Recording};
use crate::transport::{Address, AddressError};
use cast::Cast;
pub use progress::Progress;

/// Pipecat's name for the stage of a failure that is the caller's own.
const HARNESS: &str = "<harness>";

/// One call to make: a scenario, a bot, and how to go about it.
///
/// ```no_run
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// for scenario in voxcheck::Scenario::load("scenarios/demo.yaml")? {
///     let outcome = voxcheck::Session::new(scenario, "ws://127.0.0.1:7860/ws")?.run().await;
///     assert!(outcome.passed(), "{:?}", outcome.failures);
/// }
/// # Ok(()) }
/// ```
#[must_use]
pub struct Session {
    scenario: Scenario,
    address: Address,
    engines: Engines,
    /// The engines that the user brought.
    own: Cast,
    connect_timeout: Duration,
    ready_timeout: Duration,
    default_timeout: Duration,
    settle: Duration,
    stop_bot: bool,
    fail_when_unsure: bool,
    timing_only: bool,
    seed: Option<u32>,
    folder: Option<PathBuf>,
    /// Whether the call lasts until its last reply is over, as a replay needs.
    hears_out: bool,
    copies: Arc<HashMap<PathBuf, PathBuf>>,
    cancellation: CancellationToken,
    progress: Arc<dyn Fn(&Progress) + Send + Sync>,
}

impl Session {
    /// A session with the bot at `url`, which begins with `ws://` or `wss://`.
    pub fn new(scenario: Scenario, url: &str) -> Result<Self, AddressError> {
        Ok(Self {
            scenario,
            address: Address::parse(url)?,
            engines: Engines::default(),
            own: Cast::default(),
            connect_timeout: Duration::from_secs(5),
            ready_timeout: Duration::from_secs(60),
            default_timeout: Duration::from_secs(60),
            settle: Duration::from_secs(1),
            stop_bot: false,
            fail_when_unsure: false,
            timing_only: false,
            seed: None,
            folder: None,
            hears_out: false,
            copies: Arc::default(),
            cancellation: CancellationToken::new(),
            progress: Arc::new(|_| {}),
        })
    }

    /// Uses these engines. Sessions that are given clones of one share its models.
    pub fn engines(self, engines: Engines) -> Self {
        Self { engines, ..self }
    }

    /// Sends a header with the WebSocket request. It reaches no output.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, AddressError> {
        self.address.add_header(name, value)?;
        Ok(self)
    }

    /// The protocol that the bot speaks; Pipecat's eval transport by default. A scenario that
    /// needs more than the wire carries is skipped, with the reason, and does not pass.
    pub fn wire(mut self, wire: WireKind) -> Self {
        self.scenario.wire = wire;
        self
    }

    /// Gives the bot a custom parameter, on a wire that has them. It reaches no output.
    pub fn parameter(mut self, name: &str, value: &str) -> Self {
        self.address.parameters.insert(name.into(), value.into());
        self
    }

    /// How long to try to reach the bot; 5 s by default.
    pub fn connect_timeout(self, connect_timeout: Duration) -> Self {
        Self { connect_timeout, ..self }
    }

    /// How long a connected bot has to say that it is ready; 60 s by default.
    pub fn ready_timeout(self, ready_timeout: Duration) -> Self {
        Self { ready_timeout, ..self }
    }

    /// The deadline of an expectation that names none; 60 s by default.
    pub fn default_timeout(self, default_timeout: Duration) -> Self {
        Self { default_timeout, ..self }
    }

    /// How long the bot must be quiet for its reply to be over; 1 s by default.
    pub fn settle(self, settle: Duration) -> Self {
        Self { settle, ..self }
    }

    /// Whether to end the bot afterwards, where one pipeline serves call after call.
    pub fn stop_bot(self, stop_bot: bool) -> Self {
        Self { stop_bot, ..self }
    }

    /// Whether hanging up fires the bot's disconnect handler, even if the scenario does not ask it.
    pub fn trigger_disconnect(mut self, trigger_disconnect: bool) -> Self {
        self.scenario.trigger_disconnect |= trigger_disconnect;
        self
    }

    /// Whether a close verdict makes the outcome an error.
    pub fn fail_when_unsure(self, fail_when_unsure: bool) -> Self {
        Self { fail_when_unsure, ..self }
    }

    /// Whether to take any sound for a reply, with no transcript. No check then tells a filler
    /// from the answer, so the caller hears each reply out before it goes on.
    pub(crate) fn timing_only(self, timing_only: bool) -> Self {
        Self { timing_only, ..self }
    }

    /// What a simulated caller's words are drawn with; a random seed by default.
    pub fn seed(self, seed: u32) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Saves the call's timeline, stereo recording, conversation and outcome in `folder`.
    pub fn record_to(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), hears_out: true, ..self }
    }

    /// Saves the call in `folder`, and holds it no longer than one that is not saved.
    pub(crate) fn record_in_passing(self, folder: PathBuf) -> Self {
        Self { folder: Some(folder), ..self }
    }

    /// Reads each recording and image from its copy. A saved call still names the original.
    pub(crate) fn copies(self, copies: Arc<HashMap<PathBuf, PathBuf>>) -> Self {
        Self { copies, ..self }
    }

    /// Hangs up when `cancellation` fires, and keeps what was recorded.
    pub(crate) fn cancel_on(self, cancellation: CancellationToken) -> Self {
        Self { cancellation, ..self }
    }

    /// Calls `progress` at each step. It should return quickly: a timed send waits for it.
    pub fn on_progress(self, progress: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    /// Judges with `judge` in place of a local model.
    pub fn judge(mut self, judge: Arc<dyn Judge>) -> Self {
        self.own.judge = Some(judge);
        self
    }

    /// Speaks with `speech` in place of Piper.
    pub fn speech(mut self, speech: Arc<dyn Speech>) -> Self {
        self.own.speech = Some(speech);
        self
    }

    /// Listens with `transcriber` in place of Whisper.
    pub fn transcriber(mut self, transcriber: Arc<dyn Transcriber>) -> Self {
        self.own.transcriber = Some(transcriber);
        self
    }

    /// Makes the call, within a tokio runtime that has its timer on. Whatever goes wrong, on
    /// either side, is a failure in the outcome.
    pub async fn run(mut self) -> Outcome {
        let started = Instant::now();
        let mut outcome = Outcome {
            scenario: self.scenario.name.clone(),
            skipped: self.scenario.unservable(),
            ..Outcome::default()
        };
        let mut recording = match self.start_recording() {
            Ok(recording) => recording,
            Err(error) => {
                self.fail(&mut outcome, unsaved(&error));
                return outcome;
            }
        };
        for path in self.scenario.files_mut() {
            if let Some(copy) = self.copies.get(path) {
                path.clone_from(copy);
            }
        }
        if outcome.skipped.is_none() {
            let played = match &self.scenario.plot {
                Plot::Script(script) => self.play(script, recording.as_ref(), &mut outcome).await,
                Plot::Simulation(simulation) => {
                    self.simulate(simulation, recording.as_ref(), &mut outcome).await
                }
            };
            if let Err(failure) = played {
                self.fail(&mut outcome, failure);
            }
        }
        outcome.duration_ms = started.elapsed().as_millis() as u64;
        if let Some(recording) = recording.take() {
            let saved = outcome.clone();
            if let Ok(Err(error)) = spawn_blocking(move || recording.finish(&saved)).await {
                self.fail(&mut outcome, unsaved(&error));
            }
        }
        outcome
    }

    fn rules(&self) -> Rules {
        Rules::new(&self.scenario, self.default_timeout, self.settle)
    }

    fn start_recording(&self) -> Result<Option<Recording>, StoreError> {
        let Some(folder) = &self.folder else { return Ok(None) };
        let Self { scenario, default_timeout, settle, .. } = self;
        let header = Header {
            scenario: scenario.clone(),
            default_timeout: *default_timeout,
            settle: *settle,
        };
        let with_audio =
            [scenario.user.modality, scenario.judge.modality].contains(&Modality::Audio);
        Recording::start(folder, &header, with_audio).map(Some)
    }

    fn tell(&self, progress: impl Into<Progress>) {
        (self.progress)(&progress.into());
    }

    fn fail(&self, outcome: &mut Outcome, failure: Failure) {
        self.tell(Progress::Failed(failure.clone()));
        outcome.failures.push(failure);
    }

    /// Runs `work` to its end, unless the session is cancelled first.
    async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let interrupted = || Failure::new(FailureKind::Error, HARNESS, "the run was interrupted");
        self.cancellation.run_until_cancelled(work).await.ok_or_else(interrupted)
    }
}

/// Runs an engine's `work` off the async threads.
async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, EngineError> + Send + 'static,
) -> Result<T, EngineError> {
    spawn_blocking(work).await.map_err(|panic| EngineError::Failed(panic.to_string()))?
}

fn engine_failure(kind: FailureKind) -> impl Fn(EngineError) -> Failure {
    move |error| Failure::new(kind, HARNESS, error.to_string())
}

fn unsaved(error: &StoreError) -> Failure {
    Failure::new(FailureKind::Error, HARNESS, format!("the call could not be saved: {error}"))
}
