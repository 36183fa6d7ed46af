//! One scenario against one bot, from loading its engines to its outcome.

mod call;
mod call_engines;
mod connect;
mod inputs;
mod keeping;
mod line;
mod observer;
mod off_thread;
pub mod pcm_path;
mod persona_task;
mod progress;
mod rehearing;
mod replay;
mod scoring;
mod scripted;
mod settings;
mod simulated;
mod talk;
mod transcription;
mod validity;
mod verdict;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

pub(crate) use off_thread::harness_error;
pub use progress::Progress;
pub(crate) use replay::replay;
pub(crate) use scoring::Scorer;
pub(crate) use talk::Talk;

use crate::engines::{EngineError, EngineOptions, Engines, Speech, Transcriber};
use crate::judge::Judge;
use crate::outcome::{EngineNames, Failure, Outcome, SimulationOutcome};
use crate::redact::Redaction;
use crate::scenario::{Plot, Scenario, WireKind};
use crate::store::call_folder::Header;
use crate::transport::{Address, AddressError, PhoneOptions};
use call_engines::CallEngines;
use keeping::{Keeping, Tape, unsaved};
use observer::Observer;
use settings::Settings;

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
    settings: Settings,
    observer: Observer,
    /// Where the call is saved, if it is.
    folder: Option<PathBuf>,
    /// The copy to read in place of each recording and image.
    copies: Arc<HashMap<PathBuf, PathBuf>>,
    redaction: Redaction,
}

impl Session {
    /// A session with the bot at `url`, which begins as its [wire](Self::wire) has it: `ws://`
    /// or `wss://` for most. A `sip:` or `sips:` URL chooses its wire by itself.
    pub fn new(mut scenario: Scenario, url: &str) -> Result<Self, AddressError> {
        scenario.wire = scenario.wire.implied_by(url);
        let settings = Settings::new(scenario, Address::parse(url)?);
        let (observer, copies, redaction) = Default::default();
        Ok(Self { settings, observer, folder: None, copies, redaction })
    }

    /// Uses these engines. Sessions that are given clones of one share its models.
    pub fn engines(mut self, engines: Engines) -> Self {
        self.settings.engines = engines;
        self
    }

    /// Sends a header with the request that opens the call. It reaches no output.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, AddressError> {
        self.settings.address.headers.add(name, value)?;
        Ok(self)
    }

    /// The protocol that the bot speaks; Pipecat's eval transport by default. A scenario that
    /// needs more than the wire carries is skipped, with the reason, and does not pass.
    pub fn wire(mut self, wire: WireKind) -> Self {
        self.settings.scenario.wire = wire;
        self
    }

    /// Gives the bot a custom parameter, on a wire that has them. It reaches no output.
    pub fn parameter(mut self, name: &str, value: &str) -> Self {
        self.settings.address.parameters.insert(name.into(), value.into());
        self
    }

    /// The numbers, passwords and addresses of a phone call.
    pub fn phone(mut self, phone: PhoneOptions) -> Self {
        self.settings.address.phone = phone;
        self
    }

    /// How long to try to reach the bot; 5 s by default, and 60 s for one that connects itself.
    pub fn connect_timeout(mut self, connect_timeout: Duration) -> Self {
        self.settings.connect_timeout = Some(connect_timeout);
        self
    }

    /// How long a connected bot has to say that it is ready; 60 s by default.
    pub fn ready_timeout(mut self, ready_timeout: Duration) -> Self {
        self.settings.ready_timeout = ready_timeout;
        self
    }

    /// The deadline of an expectation that names none; 60 s by default.
    pub fn default_timeout(mut self, default_timeout: Duration) -> Self {
        self.settings.default_timeout = default_timeout;
        self
    }

    /// How long the bot must be quiet for its reply to be over; 1 s by default.
    pub fn settle(mut self, settle: Duration) -> Self {
        self.settings.settle = settle;
        self
    }

    /// Whether to end the bot afterwards, where one pipeline serves call after call.
    pub fn stop_bot(mut self, stop_bot: bool) -> Self {
        self.settings.stop_bot = stop_bot;
        self
    }

    /// Whether hanging up fires the bot's disconnect handler, even if the scenario does not ask it.
    pub fn trigger_disconnect(mut self, trigger_disconnect: bool) -> Self {
        self.settings.scenario.trigger_disconnect |= trigger_disconnect;
        self
    }

    /// Whether a close verdict leaves the outcome undecided, as it does by default.
    pub fn fail_when_unsure(mut self, fail_when_unsure: bool) -> Self {
        self.settings.fail_when_unsure = fail_when_unsure;
        self
    }

    /// Whether to take any voice for a reply, with no transcript. No check then tells a filler
    /// from the answer, so the caller hears each reply out before it goes on.
    pub(crate) fn timing_only(mut self, timing_only: bool) -> Self {
        self.settings.timing_only = timing_only;
        self
    }

    /// What a simulated caller's words and voice are drawn with; a random seed by default.
    pub fn seed(mut self, seed: u32) -> Self {
        self.settings.seed = Some(seed);
        self
    }

    /// Saves the call's timeline, stereo recording, conversation and outcome in `folder`.
    pub fn record_to(mut self, folder: impl Into<PathBuf>) -> Self {
        (self.folder, self.settings.hears_last_reply) = (Some(folder.into()), true);
        self
    }

    /// Saves the call in `folder`, and holds it no longer than one that is not saved.
    pub(crate) fn record_in_passing(self, folder: PathBuf) -> Self {
        Self { folder: Some(folder), ..self }
    }

    /// Reads each recording and image from its copy. A saved call still names the original.
    pub(crate) fn copies(self, copies: Arc<HashMap<PathBuf, PathBuf>>) -> Self {
        Self { copies, ..self }
    }

    /// Keeps secrets out of the call's folder, its progress and its outcome.
    pub(crate) fn redact(self, redaction: Redaction) -> Self {
        Self { redaction, ..self }
    }

    /// Hangs up when `cancellation` fires, and keeps what was recorded.
    pub(crate) fn cancel_on(mut self, cancellation: CancellationToken) -> Self {
        self.observer.cancellation = cancellation;
        self
    }

    /// Calls `progress` at each step. It should return quickly: a timed send waits for it.
    pub fn on_progress(mut self, progress: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.observer.progress = Arc::new(progress);
        self
    }

    /// Judges with `judge` in place of a local model.
    pub fn judge(mut self, judge: Arc<dyn Judge>) -> Self {
        self.settings.own_engines.judge = Some(judge);
        self
    }

    /// Speaks with `speech` in place of Piper.
    pub fn speech(mut self, speech: Arc<dyn Speech>) -> Self {
        self.settings.own_engines.speech = Some(speech);
        self
    }

    /// Listens with `transcriber` in place of Whisper.
    pub fn transcriber(mut self, transcriber: Arc<dyn Transcriber>) -> Self {
        self.settings.own_engines.transcriber = Some(transcriber);
        self
    }

    /// Makes the call, within a tokio runtime that has its timer on. Whatever goes wrong, on
    /// either side, is a failure in the outcome.
    pub async fn run(mut self) -> Outcome {
        let started = Instant::now();
        let mut outcome = Outcome::not_run(&self.settings.scenario);
        outcome.skipped = self.settings.scenario.unservable();
        let keeping = match self.start_keeping() {
            Ok(keeping) => keeping,
            Err(failure) => {
                self.fail(&mut outcome, failure);
                return outcome;
            }
        };
        for path in self.settings.scenario.files_mut() {
            if let Some(copy) = self.copies.get(path) {
                path.clone_from(copy);
            }
        }
        if outcome.skipped.is_none()
            && let Err(failure) = self.call(keeping.tape(), &mut outcome).await
        {
            self.fail(&mut outcome, failure);
        }
        connect::name_likely_wire(&self.settings, &mut outcome);
        outcome.duration_ms = started.elapsed().as_millis() as u64;
        let (known, blank) = (outcome.failures.len(), Outcome::not_run(&self.settings.scenario));
        let kept = spawn_blocking(move || keeping.finish(outcome)).await;
        let outcome =
            kept.unwrap_or_else(|panic| Outcome { failures: vec![unsaved(panic)], ..blank });
        outcome
            .failures
            .iter()
            .skip(known)
            .for_each(|it| self.observer.tell(Progress::Failed(it.clone())));
        outcome
    }

    /// Refuses an address, or what goes with it, that does not suit the wire.
    pub(crate) fn check_address(&self) -> Result<(), AddressError> {
        self.settings.address.check(self.settings.scenario.wire)
    }

    /// Whether it would open a port that other machines can reach.
    pub(crate) fn listens_beyond_loopback(&self) -> bool {
        self.settings.scenario.wire.capabilities().waits_for_bot
            && !self.settings.address.is_loopback()
    }

    /// Finds the engines that the scenario needs, and loads none.
    pub(crate) fn check_engines(&self) -> Result<EngineNames, EngineError> {
        let names = |seed| {
            let found = CallEngines::find(&self.settings, seed, &Observer::default());
            found.map(|it| it.names()).map_err(|failure| EngineError::Unavailable(failure.reason))
        };
        for seed in 1..self.settings.scenario.user.speech.voices.len() {
            names(seed as u32)?;
        }
        names(0)
    }

    /// A failure that is returned came before there was a call.
    async fn call(&self, tape: Option<Tape>, outcome: &mut Outcome) -> Result<(), Failure> {
        let Self { settings, observer, .. } = self;
        self.check_address().map_err(harness_error)?;
        let seed = settings.seed.unwrap_or_else(rand::random);
        let unfinished = |success| SimulationOutcome::unfinished(seed, success);
        if let Plot::Simulation(simulation) = &settings.scenario.plot {
            outcome.simulation = Some(unfinished(&simulation.success));
        }
        let engines = CallEngines::find(settings, seed, observer)?;
        outcome.engines = engines.names();
        let assessed = match &settings.scenario.plot {
            Plot::Script(script) => {
                scripted::play(settings, script, &engines, tape, observer).await?
            }
            Plot::Simulation(it) => {
                simulated::hold(settings, it, unfinished(&it.success), &engines, tape, observer)
                    .await?
            }
            Plot::Recording(_) => {
                return Err(harness_error("a recording is scored, and not called"));
            }
        };
        *outcome = Outcome { engines: engines.names(), ..assessed };
        Ok(())
    }

    fn start_keeping(&mut self) -> Result<Keeping, Failure> {
        let Settings { scenario, default_timeout, settle, engines, .. } = &self.settings;
        let (header, locale) = (
            Header::new(scenario.clone(), *default_timeout, *settle),
            self.settings.rules().bot_locale,
        );
        if !self.redaction.is_empty() {
            let (redactor, show) =
                (self.redaction.in_passing(locale), self.observer.progress.clone());
            self.observer.progress = Arc::new(move |step| match step {
                Progress::Listening(_) | Progress::Connected => show(step),
                _ => redactor.value(step).iter().for_each(&*show),
            });
            // The cache would keep the caller's speech.
            let options = EngineOptions { no_cache: true, ..engines.options().clone() };
            self.settings.engines = engines.with_options(options);
        }
        Keeping::start(self.folder.clone(), header, self.redaction.clone(), locale)
    }

    fn fail(&self, outcome: &mut Outcome, failure: Failure) {
        self.observer.tell(Progress::Failed(failure.clone()));
        outcome.failures.push(failure);
    }
}
