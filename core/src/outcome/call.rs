//! What one call came to.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Failure, Judgement, SimulationOutcome};
use crate::conversation::Message;
use crate::measure::{Clock, Timing};
use crate::named_enum::named_enum;
use crate::scenario::{EventKind, Input, Plot, Scenario, Turn};
use crate::timeline::PacketStats;

/// What one call came to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The scenario's name.
    pub scenario: String,
    /// Why it was not run, if it was not.
    pub skipped: Option<String>,
    /// All that went wrong, in order.
    pub failures: Vec<Failure>,
    /// One entry for each scripted turn.
    pub turns: Vec<TurnOutcome>,
    /// How a simulated call went.
    #[serde(default)]
    pub simulation: Option<SimulationOutcome>,
    /// One entry for each turn that the caller took.
    pub timings: Vec<Timing>,
    /// From the connection to the bot's first sound, if it spoke first.
    pub greeting_ms: Option<f64>,
    /// From the dialling to the answer, on a call that rings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ring_ms: Option<f64>,
    /// How the bot's RTP arrived, on a SIP call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rtp: Option<PacketStats>,
    /// How punctual voxcheck was.
    pub clock: Clock,
    /// The engines that served.
    pub engines: EngineNames,
    /// What was said and called.
    pub conversation: Vec<Message>,
    /// The bot's events but for metrics, each with `type` and `at` in seconds, as Pipecat has them.
    pub events_seen: Vec<Value>,
    /// The bot's own metrics reports, each with `at` and `data`.
    pub bot_metrics: Vec<Value>,
    /// The errors that the bot reported, each once.
    pub bot_errors: Vec<String>,
    /// What happened when, a line each.
    pub debug_log: Vec<String>,
    /// How long the run took.
    pub duration_ms: u64,
}

impl Outcome {
    /// The outcome of `scenario` before any of its turns has run.
    #[doc(hidden)]
    pub fn not_run(scenario: &Scenario) -> Self {
        let turns = if let Plot::Script(script) = &scenario.plot { &script.turns[..] } else { &[] };
        let not_run = |(turn_index, turn): (usize, &Turn)| TurnOutcome {
            turn_index,
            input: turn.input.as_ref().map(Input::text),
            status: TurnStatus::NotRun,
            expectations: Vec::new(),
            duration_ms: 0,
        };
        let turns = turns.iter().enumerate().map(not_run).collect();
        Self { scenario: scenario.name.clone(), turns, ..Self::default() }
    }

    /// Every verdict that the outcome rests on.
    #[doc(hidden)]
    pub fn judgements(&self) -> impl Iterator<Item = &Judgement> {
        let expectations = self.turns.iter().flat_map(|turn| &turn.expectations);
        let simulated = self.simulation.iter().flat_map(|one| one.assessment.judgements());
        expectations.flat_map(|one| &one.judgements).chain(simulated)
    }

    /// The outcome in one word.
    pub fn status(&self) -> Status {
        if self.skipped.is_some() { Status::Skipped } else { Status::of(&self.failures) }
    }

    /// Whether it ran and nothing went wrong.
    pub fn passed(&self) -> bool {
        self.status() == Status::Passed
    }

    /// Whether any verdict that it rests on was a close call.
    pub fn unsure(&self) -> bool {
        self.judgements().any(|one| one.verdict.unsure)
    }
}

named_enum! {
    /// An outcome in one word.
    Status {
        /// Every check held.
        Passed = "passed",
        /// The bot failed a check, or could not be reached.
        Failed = "failed",
        /// voxcheck could not decide.
        Error = "error",
        /// It was not run.
        Skipped = "skipped",
    }
}

impl Status {
    #[doc(hidden)]
    pub fn of(failures: &[Failure]) -> Self {
        if failures.iter().any(|failure| !failure.kind.is_ours()) {
            Self::Failed
        } else if failures.is_empty() {
            Self::Passed
        } else {
            Self::Error
        }
    }
}

named_enum! {
    /// How a turn went.
    TurnStatus {
        /// Every check held.
        Passed = "passed",
        /// A check did not.
        Failed = "failed",
        /// The call ended before it.
        NotRun = "not_run",
    }
}

/// How one scripted turn went. Its failures are those of the [`Outcome`] with its index.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TurnOutcome {
    /// The turn, from 0.
    pub turn_index: usize,
    /// The words or keys that the caller sent.
    pub input: Option<String>,
    /// How it went.
    pub status: TurnStatus,
    /// Its expectations, as far as they were checked.
    pub expectations: Vec<ExpectationOutcome>,
    /// From its send until its last check was decided, on the call's clock.
    pub duration_ms: u64,
}

/// How one expectation went.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExpectationOutcome {
    /// Its place in the turn, from 0.
    pub expectation_index: usize,
    /// The event expected.
    pub event_name: EventKind,
    /// Whether it held.
    pub passed: bool,
    /// What met it, in short.
    pub matched: String,
    /// The verdicts that decided it.
    pub judgements: Vec<Judgement>,
    /// The phrases that were found by listening for them, where the transcript had other words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub second_looks: Vec<super::SecondLook>,
    /// The bot's own text of the turn's speech, where that differs from what was heard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_text: Option<String>,
}

/// The engines that served a call.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EngineNames {
    /// The caller's voice.
    pub speech: Option<String>,
    /// The caller's hearing.
    pub transcription: Option<String>,
    /// The judge.
    pub judge: Option<String>,
    /// A digest of the judge's model, prompts and thresholds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge_fingerprint: Option<String>,
    /// Where they computed: `cpu`, or a GPU such as `cuda:0 (NVIDIA L4)`.
    pub backend: Option<String>,
    /// The model that played the caller.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub persona: Option<String>,
}
