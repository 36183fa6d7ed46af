//! What every wire takes and gives.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use crate::audio::{Pcm, SampleRate};
use crate::scenario::SessionSettings;
use crate::timeline::Report;

/// Named values for the bot, as its call opens. Any of them may be a secret.
pub type Parameters = BTreeMap<String, String>;

/// What a call asks of the bot.
#[derive(Debug, Clone, Default)]
pub struct WireOptions {
    /// The microphone's rate, if the caller speaks.
    pub mic: Option<SampleRate>,
    /// Whether the bot should speak its replies.
    pub bot_audio: bool,
    /// LLM messages for the bot to start from.
    pub context: Vec<Value>,
    pub trigger_disconnect: bool,
    /// Whether to end the bot even where that ends its process.
    pub stop_bot: bool,
    pub call: CallIdentity,
    /// The client's half of the bot, where the server is only a model.
    pub session: SessionSettings,
    /// Whether the caller waits for the bot to speak first.
    pub awaits_greeting: bool,
    /// Whether a check or a cue needs the bot's transcript of the caller.
    pub needs_transcript: bool,
}

/// What a carrier tells a bot about a call.
#[derive(Debug, Clone)]
pub struct CallIdentity {
    /// Bots keep their calls apart by this, so each call has its own.
    pub id: u128,
    /// Twilio's name for the customer.
    pub account: String,
    pub from: String,
    pub to: String,
}

impl Default for CallIdentity {
    /// The account and the numbers are of the right form, and nobody's.
    fn default() -> Self {
        Self {
            id: rand::random(),
            account: format!("AC{:032}", 0),
            from: "+12025550100".into(),
            to: "+12025550199".into(),
        }
    }
}

/// What a transport carries.
#[derive(Debug, Clone, PartialEq)]
pub enum Frame {
    Text(String),
    Binary(Vec<u8>),
    /// The microphone's sound, for a transport that agrees on its own codec.
    Sound(Pcm),
    /// Key presses, for such a transport.
    Keys(String),
}

impl From<Value> for Frame {
    fn from(message: Value) -> Self {
        Self::Text(message.to_string())
    }
}

/// A message of the bot's, decoded.
#[derive(Debug, PartialEq)]
pub enum Incoming {
    Audio(Pcm),
    /// The bot meant to be silent for up to this long before its next audio.
    Silence(Duration),
    Report(Report),
    /// A place in the bot's audio. `echo` goes back once all before it has played or been dropped.
    Mark {
        echo: String,
    },
    /// The audio that has yet to play is dropped.
    Clear,
    /// What the protocol has the caller answer.
    Answer(Frame),
    HangUp,
}

impl From<Report> for Incoming {
    fn from(report: Report) -> Self {
        Self::Report(report)
    }
}

/// Something that the caller sends, apart from speech.
pub enum Outgoing<'a> {
    Text(&'a str),
    Keys(&'a str),
    Image { bytes: &'a [u8], media_type: &'a str },
}

impl<'a> Outgoing<'a> {
    /// All that a wire with no keypad can send.
    pub(super) fn text(self) -> &'a str {
        match self {
            Self::Text(text) => text,
            _ => unreachable!("a scenario that needs more is refused before its call"),
        }
    }

    /// All that a phone can send.
    pub(super) fn keys(self) -> &'a str {
        match self {
            Self::Keys(keys) => keys,
            _ => unreachable!("a scenario that needs more is refused before its call"),
        }
    }
}

/// Turns one microphone frame into a message. It runs on the real-time path.
pub type MicEncoder = Box<dyn FnMut(&[i16]) -> Frame + Send>;

/// Gives each text message its place in the call, as it leaves. It runs on the real-time path.
pub type Numbering = Box<dyn FnMut(String) -> String + Send>;

/// One call's side of a protocol. An error says what the bot did wrong, to follow "the bot".
pub trait Wire: Send + Sync {
    /// Adds what the protocol says in the URL.
    fn annotate(&self, _url: &mut Url) {}

    /// The messages that open a call.
    fn opening(&self) -> Vec<Frame>;

    /// What stands for the bot's word that it is ready, where it gives none.
    fn on_connect(&self) -> Option<Report> {
        Some(Report::PickedUp)
    }

    /// The messages that follow the bot's word that it is ready.
    fn setup(&self) -> Vec<Frame> {
        Vec::new()
    }

    /// The messages that tell the bot that its speaker has been cleared.
    fn cleared(&self) -> Vec<Frame> {
        Vec::new()
    }

    fn numbering(&self) -> Numbering {
        Box::new(|message| message)
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder;

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame>;

    /// How long one key takes to send.
    fn key_time(&self) -> Duration {
        Duration::ZERO
    }

    fn decode(&mut self, _now: Duration, _message: &str) -> Result<Vec<Incoming>, String> {
        Err("sent a text message, which its protocol does not have".into())
    }

    fn decode_binary(&mut self, _now: Duration, _message: &[u8]) -> Result<Vec<Incoming>, String> {
        Err("sent a binary message, which its protocol does not have".into())
    }

    /// What the passing of time has brought about, such as a packet that has waited long enough.
    fn overdue(&mut self, _now: Duration) -> Vec<Incoming> {
        Vec::new()
    }

    /// When something will next be overdue, if that must not wait for the microphone's next frame.
    fn next_due(&self) -> Option<Duration> {
        None
    }

    /// Whether the bot's word that it was interrupted drops the audio that has yet to play.
    fn interruption_empties_speaker(&self) -> bool {
        true
    }

    /// How much of the bot's audio may wait to be played, where the real peer has no queue.
    fn longest_queue(&self) -> Option<Duration> {
        None
    }

    /// Whether audio that has yet to play is lost when the bot closes the socket.
    fn close_empties_speaker(&self) -> bool {
        false
    }

    /// What shows a closed connection to be a crash, where a hang-up closes it in the same way.
    fn sign_of_crash(&self) -> Option<&'static str> {
        None
    }

    /// What the wire itself has measured, as the call ends.
    fn summary(&self) -> Option<Report> {
        None
    }

    /// The messages that end a call.
    fn closing(&self) -> Vec<Frame> {
        Vec::new()
    }
}
