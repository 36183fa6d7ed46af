//! A simulated caller, and what a whole conversation is judged on.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{EngineChoice, ExpectedCall, JudgeSettings, Location, Measure};

/// A caller whom a language model plays.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Simulation {
    /// Who the caller is.
    pub persona: String,
    /// What the caller wants.
    pub goal: String,
    /// The model that plays the caller.
    pub simulator: EngineChoice,
    /// What the bot must have done by the end, for the judge.
    pub success: String,
    /// Further scores of the call.
    pub metrics: Vec<Metric>,
    /// The most turns that the caller takes.
    pub max_turns: usize,
    /// The longest that the call lasts.
    pub max_duration: Duration,
    /// The longest lull.
    pub max_silence: Duration,
    /// How many calls `run` and `suite` make. Each must pass.
    pub runs: usize,
}

impl Simulation {
    /// A simulation with no metrics and the default backstops.
    pub fn new(
        persona: impl Into<String>,
        goal: impl Into<String>,
        success: impl Into<String>,
    ) -> Self {
        Self {
            persona: persona.into(),
            goal: goal.into(),
            simulator: EngineChoice::default(),
            success: success.into(),
            metrics: Vec::new(),
            max_turns: 20,
            max_duration: Duration::from_secs(300),
            max_silence: Duration::from_secs(30),
            runs: 1,
        }
    }
}

/// What a saved conversation is judged on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rubric {
    /// The name in results.
    pub name: String,
    /// What the bot must have done by the end.
    pub success: String,
    /// The metrics, all of them [`Scoring::Judged`].
    pub metrics: Vec<Metric>,
    /// What judges.
    pub judge: JudgeSettings,
    /// Where it was written.
    pub location: Option<Location>,
}

/// One score of a conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metric {
    /// The name in results.
    pub name: String,
    /// How it is scored.
    pub scoring: Scoring,
    /// Where it was written.
    pub location: Option<Location>,
}

impl Metric {
    /// A metric called `name`.
    pub fn new(name: impl Into<String>, scoring: Scoring) -> Self {
        Self { name: name.into(), scoring, location: None }
    }
}

/// How a metric is scored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scoring {
    /// By the share of the bot's turns that meet a criterion.
    Judged {
        /// What each turn should be.
        criterion: String,
        /// The least share that passes; without it the metric only reports.
        min_score: Option<f64>,
    },
    /// By whether a quantity lies within bounds, of which there is at least one.
    Measured {
        /// What is bounded.
        quantity: Quantity,
        /// The least that passes, in the quantity's unit.
        min: Option<f64>,
        /// The most that passes, in the quantity's unit.
        max: Option<f64>,
    },
    /// By whether the bot made these tool calls, in any order, and no other.
    Calls(Vec<ExpectedCall>),
}

/// What a measured metric bounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    /// The caller's turns.
    Turns,
    /// The conversation's length, in seconds.
    Duration,
    /// The words of the longest reply.
    Words,
    /// The slowest reply as Pipecat times it, in seconds.
    Latency,
    /// A measure of every reply, in milliseconds.
    Timing(Measure),
}

impl Quantity {
    /// Every quantity, Pipecat's first.
    pub fn all() -> impl Iterator<Item = Self> {
        let timings = Measure::ALL.iter().copied().map(Self::Timing);
        [Self::Turns, Self::Duration, Self::Words, Self::Latency].into_iter().chain(timings)
    }

    /// The name in files and results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Turns => "turns",
            Self::Duration => "duration",
            Self::Words => "words",
            Self::Latency => "latency",
            Self::Timing(measure) => measure.name(),
        }
    }
}
