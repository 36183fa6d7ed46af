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
        /// SIP with RTP, with voxcheck as a phone.
        Sip = "sip",
        /// Asterisk's AudioSocket, with voxcheck as Asterisk.
        AudioSocket = "audiosocket",
        /// Telnyx's media streaming.
        Telnyx = "telnyx",
        /// Plivo's audio stream.
        Plivo = "plivo",
        /// Exotel's voicebot stream.
        Exotel = "exotel",
        /// Vonage's voice WebSocket.
        Vonage = "vonage",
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
    pub headers: bool,
    pub events: Vec<EventKind>,
    /// What its URLs may begin with.
    pub schemes: &'static [&'static str],
    /// Where a bot of its kind is called on this machine, with `{port}` to fill in.
    pub local_url: &'static str,
}

impl WireKind {
    #[doc(hidden)]
    pub fn capabilities(self) -> Capabilities {
        use EventKind::*;
        let sound_and = |more: &[EventKind]| {
            [&[Response, BotStartedSpeaking, BotStoppedSpeaking], more].concat()
        };
        let carrier = Capabilities {
            line_rate: Some(SampleRate::NARROWBAND),
            data: false,
            parameters: true,
            headers: true,
            events: sound_and(&[BotInterrupted, BotEnded]),
            schemes: &["ws", "wss"],
            local_url: "ws://localhost:{port}/ws",
        };
        match self {
            Self::Eval => Capabilities {
                line_rate: None,
                data: true,
                parameters: false,
                events: EventKind::ALL.iter().copied().filter(|&it| it != Transfer).collect(),
                ..carrier
            },
            Self::Twilio => Capabilities { schemes: &["ws", "wss", "http", "https"], ..carrier },
            Self::Sip => Capabilities {
                parameters: false,
                events: sound_and(&[BotEnded, Transfer]),
                schemes: &["sip", "sips"],
                local_url: "sip:bot@127.0.0.1:{port}",
                ..carrier
            },
            Self::AudioSocket => Capabilities {
                headers: false,
                events: sound_and(&[BotEnded]),
                schemes: &["tcp"],
                local_url: "tcp://localhost:{port}",
                ..carrier
            },
            Self::Telnyx | Self::Plivo | Self::Exotel => carrier,
            Self::Vonage => Capabilities { line_rate: Some(SampleRate::WIDEBAND), ..carrier },
        }
    }

    /// This wire; or, in place of the default, SIP if `url` asks for it.
    #[doc(hidden)]
    pub fn implied_by(self, url: &str) -> Self {
        let scheme = url.trim_start().split(':').next().unwrap_or_default().to_lowercase();
        let is_sip = Self::Sip.capabilities().schemes.contains(&scheme.as_str());
        if is_sip && self == Self::default() { Self::Sip } else { self }
    }

    /// This wire, unless it is the default.
    #[doc(hidden)]
    pub fn unless_default(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }
}
