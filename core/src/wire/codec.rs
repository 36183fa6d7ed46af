//! What every wire takes and gives.

use std::collections::BTreeMap;

use serde_json::Value;
use url::Url;

use crate::audio::{Pcm, SampleRate};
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
}

/// A message of the bot's, decoded.
#[derive(Debug, PartialEq)]
pub enum Incoming {
    Audio(Pcm),
    Report(Report),
    /// A place in the bot's audio. `echo` goes back once all before it has played or been dropped.
    Mark {
        echo: String,
    },
}

/// Something that the caller sends, apart from speech.
pub enum Outgoing<'a> {
    Text(&'a str),
    Keys(&'a str),
    Image { bytes: &'a [u8], media_type: &'a str },
}

/// Turns one microphone frame into a message. It runs on the real-time path.
pub type MicEncoder = Box<dyn FnMut(&[i16]) -> String + Send>;

/// Gives each message its place in the call, as it leaves. It runs on the real-time path.
pub type Numbering = Box<dyn FnMut(String) -> String + Send>;

/// One call's side of a protocol.
pub trait Wire: Send + Sync {
    /// Adds what the protocol says in the URL.
    fn annotate(&self, _url: &mut Url) {}

    /// The messages that open a call.
    fn opening(&self) -> Vec<String>;

    /// What stands for the bot's word that it is ready, where it gives none.
    fn on_connect(&self) -> Option<Report> {
        None
    }

    /// The messages that follow the bot's word that it is ready.
    fn setup(&self) -> Vec<String> {
        Vec::new()
    }

    fn numbering(&self) -> Numbering {
        Box::new(|message| message)
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder;

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<String>;

    /// An error says what the bot did wrong, to follow "the bot".
    fn decode(&mut self, message: &str) -> Result<Incoming, String>;

    /// Whether audio that has yet to play is lost when the bot closes the socket.
    fn close_empties_speaker(&self) -> bool {
        false
    }

    /// The messages that end a call.
    fn closing(&self) -> Vec<String>;
}
