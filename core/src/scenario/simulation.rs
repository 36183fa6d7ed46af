//! A simulated caller, and what a whole conversation is judged on.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Budget, EngineChoice, ExpectedCall, JudgeSettings, Location, Measure, Phrases};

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
    /// How the caller falls short of waiting its turn.
    #[serde(default, skip_serializing_if = "Behavior::is_none")]
    pub behavior: Behavior,
}

/// The chance of each quirk, at each turn that allows it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Behavior {
    /// That the caller talks over a reply, and asks for it again.
    pub interrupt: f64,
    /// That it acknowledges a reply in passing.
    pub backchannel: f64,
    /// That it pauses in mid-sentence.
    pub hesitate: f64,
    /// That it lets its turn go by at first.
    pub go_silent: f64,
    /// That it first says something to someone else.
    pub aside: f64,
}

impl Behavior {
    /// Whether each is a chance.
    pub fn is_valid(&self) -> bool {
        let all = [self.interrupt, self.backchannel, self.hesitate, self.go_silent, self.aside];
        all.iter().all(|chance| (0.0..=1.0).contains(chance))
    }

    /// Whether the caller has no quirk.
    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }
}

/// A call that was recorded elsewhere, and what it is scored on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recorded {
    /// What the bot must have done by the end; empty if nothing is asked.
    pub success: String,
    /// Further scores of the call.
    pub metrics: Vec<Metric>,
    /// Changes with the recording's files, and with all that decides how they are scored.
    pub fingerprint: String,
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
            behavior: Behavior::default(),
        }
    }
}

/// What a saved conversation or a recording is judged on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rubric {
    /// The name in results.
    pub name: String,
    /// What the bot must have done by the end; empty if nothing is asked.
    pub success: String,
    /// Further scores.
    pub metrics: Vec<Metric>,
    /// Bounds on every turn's measures.
    pub budgets: Vec<Budget>,
    /// Whether it is a simulation's, and so may hold what only a live call shows.
    pub is_borrowed: bool,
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

    /// The phrases that it demands or forbids.
    pub fn phrases(&self) -> impl Iterator<Item = &str> {
        let lists = match &self.scoring {
            Scoring::Words { contains, excludes } => Some(contains.iter().chain(excludes)),
            _ => None,
        };
        lists.into_iter().flatten().flat_map(Phrases::iter)
    }

    /// Whether what was said is enough to score it.
    pub fn needs_only_words(&self) -> bool {
        matches!(self.scoring, Scoring::Judged { .. } | Scoring::Words { .. })
    }

    /// Whether the two sides' sound is enough to score it.
    pub fn suits_a_recording(&self) -> bool {
        match self.scoring {
            Scoring::Measured { quantity: Quantity::Timing(measure), .. } => {
                measure.suits_a_recording()
            }
            Scoring::Measured { quantity, .. } => {
                !matches!(quantity, Quantity::Latency | Quantity::CutIn)
            }
            Scoring::Calls(_) => false,
            _ => true,
        }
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
    /// By what the bot said in the whole call.
    Words {
        /// Phrases that it must say, each at some point.
        contains: Option<Phrases>,
        /// Phrases that it must never say.
        excludes: Option<Phrases>,
    },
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
    /// The longest that neither side spoke, in milliseconds.
    Silence,
    /// The share of interruptions that the bot stopped for.
    Yielded,
    /// The share of backchannels that it talked on through.
    TalkedOn,
    /// The share of hesitations that it cut into.
    CutIn,
    /// A measure of every reply, in milliseconds.
    Timing(Measure),
}

impl Quantity {
    /// Every quantity, Pipecat's first.
    pub fn all() -> impl Iterator<Item = Self> {
        let timings = Measure::ALL.iter().copied().map(Self::Timing);
        let own = [Self::Silence, Self::Yielded, Self::TalkedOn, Self::CutIn];
        [Self::Turns, Self::Duration, Self::Words, Self::Latency]
            .into_iter()
            .chain(timings)
            .chain(own)
    }

    /// The name in files and results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Turns => "turns",
            Self::Duration => "duration",
            Self::Words => "words",
            Self::Latency => "latency",
            Self::Silence => "longest_silence_ms",
            Self::Yielded => "yield_rate",
            Self::TalkedOn => "talk_on_rate",
            Self::CutIn => "cut_in_rate",
            Self::Timing(measure) => measure.name(),
        }
    }
}
