//! What a simulated call came to, beyond what every call has.

use serde::{Deserialize, Serialize};

use super::{FailureKind, Judgement};
use crate::measure::Manners;
use crate::named_enum::named_enum;

named_enum! {
    /// How a simulated call ended.
    Ending {
        /// The caller hung up.
        EndCall = "end_call",
        /// The bot hung up, or its connection broke.
        Bot = "bot",
        /// The caller had taken its last turn.
        MaxTurns = "max_turns",
        /// The time was up.
        MaxDuration = "max_duration",
        /// Neither side did anything for too long.
        Silence = "silence",
        /// It was recorded elsewhere, and the recording ended.
        Recording = "recording",
        /// The call could not be made or finished.
        Error = "error",
    }
}

/// How a simulated or recorded call went.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SimulationOutcome {
    /// What the caller's words were drawn with.
    pub seed: u32,
    /// How it ended.
    pub ended_by: Ending,
    /// The caller's own view, if it hung up. It decides nothing.
    pub end_call: Option<EndCall>,
    /// How many turns the caller took.
    pub turns: usize,
    /// How many lines of the caller's were unfit to say, and were written again.
    pub retries: usize,
    /// For each turn, from the bot's last word to the caller's first.
    pub caller_pauses_ms: Vec<f64>,
    /// How long the bot had been waiting for the caller when the call ended.
    pub last_wait_ms: f64,
    /// How the bot took the caller's interruptions, backchannels and hesitations.
    #[serde(default)]
    pub manners: Manners,
    /// The longest that neither side spoke.
    #[serde(default)]
    pub longest_silence_ms: Option<f64>,
    /// The verdict and the scores.
    pub assessment: Assessment,
}

impl SimulationOutcome {
    /// A call that has come to nothing so far.
    pub fn unfinished(seed: u32, success: &str) -> Self {
        Self {
            seed,
            ended_by: Ending::Error,
            end_call: None,
            turns: 0,
            retries: 0,
            caller_pauses_ms: Vec::new(),
            last_wait_ms: 0.0,
            manners: Manners::default(),
            longest_silence_ms: None,
            assessment: Assessment { success: success.into(), ..Assessment::default() },
        }
    }
}

/// What a caller says of the call that it ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EndCall {
    /// Whether it holds its goal to be met.
    pub success: bool,
    /// Why.
    pub reason: String,
}

/// A conversation's verdict and scores.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    /// What the bot had to do.
    pub success: String,
    /// Whether it did, in a call that ended of itself.
    pub succeeded: bool,
    /// Why, or why not.
    pub reason: String,
    /// The judge's answer on `success`, if it gave one.
    pub goal: Option<Judgement>,
    /// Each metric, in the file's order.
    pub metrics: Vec<MetricOutcome>,
}

impl Assessment {
    /// Every verdict in it.
    pub fn judgements(&self) -> impl Iterator<Item = &Judgement> {
        let turns = self.metrics.iter().flat_map(|metric| &metric.verdicts);
        self.goal.iter().chain(turns.flatten())
    }
}

/// How one metric came out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MetricOutcome {
    /// The metric's name.
    pub name: String,
    /// What each turn was judged on, for a judged metric.
    pub criterion: Option<String>,
    /// The share of turns that met it, or 1 and 0 for a measured metric; `None` with nothing to score.
    pub score: Option<f64>,
    /// The least score that passes, for a judged metric that gates.
    pub min_score: Option<f64>,
    /// What was measured, in its unit.
    pub value: Option<f64>,
    /// What the score rests on.
    pub reason: String,
    /// How it failed the run, if it did.
    pub failure_kind: Option<FailureKind>,
    /// For each bot turn, the verdict or why there is none.
    pub verdicts: Vec<Result<Judgement, String>>,
}
