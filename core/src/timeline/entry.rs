//! The entries of a timeline, as they are stored.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::intent::Intent;
use super::phone::{PacketStats, Refusal};
use super::tool::{ToolCall, ToolEnd};
use crate::audio::SampleRate;
use crate::engine::{Find, Finding, Question, Verdict};
use crate::timeline::EventKind;

/// One thing, and when it crossed the socket or the speaker.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(rename = "at_ns", with = "nanos")]
    pub at: Duration,
    pub what: Happening,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Happening {
    Bot(Report),
    BotAudio {
        samples: usize,
        rate: SampleRate,
    },
    MicFrame {
        #[serde(rename = "late_ns", with = "nanos")]
        late: Duration,
    },
    Sound(Sound),
    Transcript {
        piece: usize,
        text: String,
        /// What a second look found in the piece. Of two that overlap, the first stands.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        finds: Vec<Find>,
    },
    Sent(Sent),
    Judged(Box<Judged>),
    /// voxcheck's own process stood still for this long, so what came meanwhile is stamped late.
    Paused {
        #[serde(rename = "length_ns", with = "nanos")]
        length: Duration,
    },
    Closed(Closing),
    HungUp,
}

/// A message of the bot's, whichever wire carried it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    Ready {
        hears: bool,
        speaks: bool,
    },
    /// The bot took a call on which it reports nothing of itself, so its sound must tell.
    PickedUp,
    /// Such a call has reached the far end, which may make a sound before it answers.
    Ringing,
    /// Such a call was taken, this long after it was dialled.
    Answered {
        #[serde(rename = "rang_ns", with = "nanos")]
        rang: Duration,
    },
    /// Whether the bot takes none of the caller's sound from now on.
    Held(bool),
    /// The caller's sound could not reach the bot. The text completes "since ...".
    Unheard(String),
    Packets(PacketStats),
    /// A whole event in one message. `fields` has its further keys, which results pass on.
    Event {
        kind: EventKind,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        text: String,
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        fields: Map<String, Value>,
    },
    LlmText(String),
    /// The text of an LLM run that is told only afterwards, so that its first token has no time.
    LlmWhole(String),
    LlmStopped,
    TtsStarted,
    TtsStopped,
    /// The LLM asked for a tool; the call itself follows.
    ToolRequested,
    ToolCalled(ToolCall),
    ToolEnded(ToolEnd),
    Marker(Marker),
    Error {
        text: String,
        /// Whether the bot says that it cannot go on.
        fatal: bool,
    },
    /// A message that no check or measure reads, by its type.
    Other(String),
}

impl Report {
    /// An event that carries nothing.
    pub fn signal(kind: EventKind) -> Self {
        Self::text(kind, "")
    }

    pub fn text(kind: EventKind, text: impl Into<String>) -> Self {
        Self::Event { kind, text: text.into(), fields: Map::new() }
    }
}

/// A turn-completion marker in an LLM's output.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marker {
    pub text: String,
    /// What the marker means, such as `complete`.
    pub meaning: Option<String>,
    /// The LLM's output, markers and all.
    pub raw: String,
    /// Every marker that the bot knows.
    pub known: Vec<String>,
}

/// What the ear noticed at the speaker.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sound {
    /// Audible audio arrived at an idle speaker.
    Queued,
    /// A stretch of speech began to sound.
    Began {
        /// When the audio that it came in began to play, audible or not.
        #[serde(rename = "first_sample_ns", with = "nanos")]
        first_sample: Duration,
        /// When the frame with its onset arrived.
        #[serde(rename = "arrived_ns", with = "nanos")]
        arrived: Duration,
    },
    /// The stretch turned out to hold a voice, which began then.
    Voice {
        #[serde(rename = "onset_ns", with = "nanos")]
        onset: Duration,
    },
    /// A pause closed a piece of the stretch.
    Piece {
        #[serde(rename = "onset_ns", with = "nanos")]
        onset: Duration,
        #[serde(rename = "end_ns", with = "nanos")]
        end: Duration,
    },
    /// The stretch is over.
    Ended {
        #[serde(rename = "stalled_ns", with = "nanos")]
        stalled: Duration,
    },
    /// Nothing audible is left to play.
    Drained,
}

/// A turn of the caller's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sent {
    pub turn: usize,
    /// When it was handed to the socket or the microphone.
    #[serde(rename = "at_ns", with = "nanos")]
    pub at: Duration,
    /// When it would have been, had no engine needed time.
    #[serde(rename = "due_ns", with = "nanos")]
    pub due: Duration,
    pub input: SentInput,
    /// How long its keys took to send.
    #[serde(
        rename = "keyed_ns",
        with = "nanos",
        default,
        skip_serializing_if = "Duration::is_zero"
    )]
    pub keyed: Duration,
    /// A script's turns are all answers here: their checks say what each is for.
    #[serde(default, skip_serializing_if = "Intent::is_default")]
    pub intent: Intent,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SentInput {
    Typed(String),
    Keys(String),
    Spoken(Utterance),
    /// Only an image was registered, or the caller kept silent.
    Nothing,
}

/// Speech of the caller's, on the microphone's clock.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Utterance {
    pub text: String,
    #[serde(rename = "start_ns", with = "nanos")]
    pub start: Duration,
    #[serde(rename = "first_audible_ns", with = "nanos")]
    pub first_audible: Duration,
    #[serde(rename = "last_audible_ns", with = "nanos")]
    pub last_audible: Duration,
    #[serde(rename = "end_ns", with = "nanos")]
    pub end: Duration,
}

impl Sent {
    pub fn utterance(&self) -> Option<&Utterance> {
        match &self.input {
            SentInput::Spoken(utterance) => Some(utterance),
            _ => None,
        }
    }

    /// Adds a later sentence of the same spoken turn.
    pub(super) fn go_on(&mut self, more: Self) {
        if let (SentInput::Spoken(so_far), SentInput::Spoken(more)) = (&mut self.input, more.input)
        {
            so_far.text = format!("{} {}", so_far.text, more.text);
            (so_far.last_audible, so_far.end) = (more.last_audible, more.end);
        }
    }

    /// Where the turn's deadlines count from.
    pub fn start(&self) -> Duration {
        self.utterance().map_or(self.at, |utterance| utterance.start)
    }

    /// When the caller gave up the floor.
    pub fn end(&self) -> Duration {
        self.utterance().map_or(self.at + self.keyed, |utterance| utterance.end)
    }

    /// When the caller fell silent.
    pub fn last_sound(&self) -> Duration {
        self.utterance().map_or(self.at, |utterance| utterance.last_audible)
    }

    /// The words or keys.
    pub fn text(&self) -> Option<&str> {
        match &self.input {
            SentInput::Typed(text) | SentInput::Keys(text) => Some(text),
            SentInput::Spoken(utterance) => Some(&utterance.text),
            SentInput::Nothing => None,
        }
    }

    /// How long the caller's own work held it back.
    pub fn wait(&self) -> Duration {
        self.at.saturating_sub(self.due)
    }
}

/// A verdict, kept so that a replay needs no model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judged {
    pub judge: String,
    /// Empty in a timeline from before judges had one.
    #[serde(default)]
    pub fingerprint: String,
    pub question: Question,
    pub verdict: Verdict,
    #[serde(default)]
    pub findings: Vec<Finding>,
}

/// How the bot's side of a call closed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closing {
    HungUp,
    /// The connection broke, or was closed with an error.
    Crashed(String),
    /// The bot broke the protocol or a limit, and the caller stopped listening.
    Misbehaved(String),
    /// The call was not put through. The text says so in full.
    Refused(Refusal, String),
}

impl std::fmt::Display for Closing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::HungUp => f.write_str("the bot hung up"),
            Self::Crashed(how) => write!(f, "the bot crashed or lost its connection ({how})"),
            Self::Misbehaved(how) => write!(f, "the bot {how}"),
            Self::Refused(_, words) => f.write_str(words),
        }
    }
}

/// Whole nanoseconds, so that a saved time is the live time exactly.
mod nanos {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(time: &Duration, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(time.as_nanos() as u64)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        u64::deserialize(from).map(Duration::from_nanos)
    }
}
