//! A scripted scenario: turns, and what is expected of each.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Budget, EventKind, Location, Phrases};
use crate::named_enum::named_enum;

/// Fixed turns, each with its checks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Script {
    /// The turns, in order.
    pub turns: Vec<Turn>,
    /// Whether the first failed turn ends the call.
    pub stop_on_failure: bool,
}

impl Script {
    /// Every turn's expectations.
    #[doc(hidden)]
    pub fn expectations(&self) -> impl Iterator<Item = &Expectation> {
        self.turns.iter().flat_map(|turn| &turn.expect)
    }
}

/// What the caller does once, and what should follow.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Turn {
    /// What is sent. A turn without input only listens.
    pub input: Option<Input>,
    /// An image for the bot to fetch during the turn.
    pub image: Option<PathBuf>,
    /// When to send, if not once the bot is quiet.
    pub send_after: Option<SendAfter>,
    /// The events that should follow, in order.
    pub expect: Vec<Expectation>,
    /// Bounds on this turn's measures.
    pub budgets: Vec<Budget>,
    /// Where it was written.
    pub location: Option<Location>,
}

impl Turn {
    /// A turn in which the caller says `text`.
    pub fn saying(text: impl Into<String>) -> Self {
        Self { input: Some(Input::Words(vec![Part::Text(text.into())])), ..Self::default() }
    }

    /// The same turn with one more expectation.
    pub fn expecting(mut self, expectation: Expectation) -> Self {
        self.expect.push(expectation);
        self
    }
}

/// What the caller sends.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    /// Words, typed or synthesized.
    Words(Vec<Part>),
    /// A recording, played in place of synthesis.
    Recording {
        /// The audio file.
        path: PathBuf,
        /// What it says.
        text: String,
    },
    /// Key presses: `0` to `9`, `*` and `#`.
    Dtmf(String),
}

impl Input {
    /// The words or keys, without pauses.
    pub fn text(&self) -> String {
        match self {
            Self::Recording { text, .. } | Self::Dtmf(text) => text.clone(),
            Self::Words(parts) => {
                let texts = parts.iter().filter_map(|part| match part {
                    Part::Text(text) => Some(text.as_str()),
                    Part::Pause(_) => None,
                });
                texts.collect::<Vec<_>>().join(" ")
            }
        }
    }
}

/// A part of an utterance.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Words.
    Text(String),
    /// Silence.
    Pause(Duration),
}

/// The timing of a send that does not wait for the bot to be quiet.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SendAfter {
    /// The event that `delay` counts from; else the previous turn's last match, or its send.
    pub event: Option<EventKind>,
    /// How long after.
    pub delay: Duration,
}

/// An event that should come, and checks on it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// The event.
    pub event: EventKind,
    /// The deadline, from the turn's send.
    pub within: Option<Duration>,
    /// Phrases that its text must each hold.
    pub text_contains: Option<Phrases>,
    /// Phrases that its text must hold none of.
    pub text_excludes: Option<Phrases>,
    /// Regular expressions, in Python's syntax, that its text must each match.
    pub text_matches: Vec<String>,
    /// A criterion for the judge.
    pub eval: Option<String>,
    /// Whether the judge may answer that the reply is still on its way.
    pub allow_continue: bool,
    /// The tool calls to find in any order, or with `absent` to forbid. None stands for any one call.
    pub calls: Vec<ExpectedCall>,
    /// The marker's meaning.
    pub marker: Option<MarkerKind>,
    /// Whether the marker comes before any text.
    pub marker_first: Option<bool>,
    /// How many markers the raw text holds.
    pub markers: Option<usize>,
    /// Whether text follows the first marker.
    pub text_after: Option<bool>,
    /// The kind of metric that the report must hold.
    pub metric: Option<String>,
    /// Text in the name of the processor that measured it.
    pub processor: Option<String>,
    /// Whether the event must not come.
    pub absent: bool,
    /// Where the search begins.
    pub check_from: CheckFrom,
    /// Where its prohibitions begin: the start of the turn, unless the file itself says otherwise.
    #[serde(default = "turn_start")]
    pub forbids_from: CheckFrom,
    /// Where it was written.
    pub location: Option<Location>,
}

fn turn_start() -> CheckFrom {
    CheckFrom::TurnStart
}

impl Expectation {
    /// Expects `event`, with no further check.
    pub fn new(event: EventKind) -> Self {
        Self {
            event,
            within: None,
            text_contains: None,
            text_excludes: None,
            text_matches: Vec::new(),
            eval: None,
            allow_continue: true,
            calls: Vec::new(),
            marker: None,
            marker_first: None,
            markers: None,
            text_after: None,
            metric: None,
            processor: None,
            absent: false,
            check_from: CheckFrom::Previous,
            forbids_from: CheckFrom::TurnStart,
            location: None,
        }
    }
}

/// A tool call that should be made.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExpectedCall {
    /// The function; any, if not given.
    pub name: Option<String>,
    /// Arguments that it must have, among others.
    pub args: Map<String, Value>,
    /// Whether a text among them is also met by that number or flag, since a CSV file has no types.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_untyped: bool,
}

named_enum! {
    /// What an LLM's marker means.
    MarkerKind {
        /// The caller's turn was finished.
        Complete = "complete",
        /// The caller was cut off.
        Short = "short",
        /// The caller asked for time.
        Long = "long",
        /// Either `short` or `long`.
        Incomplete = "incomplete",
        /// The bot chose to say nothing.
        Silent = "silent",
    }
}

named_enum! {
    /// Where an expectation begins to look.
    CheckFrom {
        /// Where the one above it was met.
        Previous = "previous",
        /// The start of the turn.
        TurnStart = "turn_start",
    }
}
