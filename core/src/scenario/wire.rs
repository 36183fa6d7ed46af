//! The wires by name, and what each can carry.

use super::EventKind;
use crate::audio::SampleRate;
use crate::named_enum::named_enum;

named_enum! {
    /// The protocol that a bot speaks.
    #[non_exhaustive]
    WireKind {
        /// Pipecat's eval transport.
        Eval = "eval",
        /// Twilio Media Streams, with voxcheck as the carrier.
        Twilio = "twilio",
    }
}

#[expect(clippy::derivable_impls, reason = "a macro declares the enum")]
impl Default for WireKind {
    fn default() -> Self {
        Self::Eval
    }
}

/// What a wire can carry. All that differs between wires, outside their own code, is here.
pub struct Capabilities {
    /// The rate of a microphone that is always on, where the wire has one.
    pub line_rate: Option<SampleRate>,
    /// Typed turns, written replies, a context and images.
    pub data: bool,
    /// Named values for the bot, as the call opens.
    pub parameters: bool,
    pub events: &'static [EventKind],
}

impl WireKind {
    #[doc(hidden)]
    pub fn capabilities(self) -> Capabilities {
        use EventKind::*;
        match self {
            Self::Eval => Capabilities {
                line_rate: None,
                data: true,
                parameters: false,
                events: EventKind::ALL,
            },
            Self::Twilio => Capabilities {
                line_rate: Some(SampleRate::NARROWBAND),
                data: false,
                parameters: true,
                events: &[
                    Response,
                    BotStartedSpeaking,
                    BotStoppedSpeaking,
                    BotInterrupted,
                    BotEnded,
                ],
            },
        }
    }

    /// This wire, unless it is the default.
    #[doc(hidden)]
    pub fn unless_default(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }
}
