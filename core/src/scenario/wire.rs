//! The wires by name, and what each can carry.

use super::{EventKind, Measure};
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
        /// Pipecat's WebSocket transport.
        Protobuf = "protobuf",
        /// Pipecat's SmallWebRTC.
        WebRtc = "webrtc",
        /// The OpenAI Realtime protocol, with voxcheck as the client that runs the tools.
        Realtime = "realtime",
        /// A LiveKit agent in console mode, which connects to voxcheck.
        LiveKit = "livekit",
    }
}

#[expect(clippy::derivable_impls, reason = "a macro declares the enum")]
impl Default for WireKind {
    fn default() -> Self {
        Self::Eval
    }
}

/// What a call may need of its wire, beside sound and events.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    /// Typed turns and written replies.
    Text,
    Keys,
    Context,
    Images,
    /// A choice of whether hanging up fires the bot's disconnect handler.
    QuietHangUp,
    /// Named values for the bot, as the call opens.
    Parameters,
    Headers,
    /// The scenario's `session` and `tools` make half of the bot.
    Session,
}

/// What a wire can carry. All that differs between wires, outside their own code, is here.
pub struct Capabilities {
    /// The microphone's rate, where the wire decides it.
    pub line_rate: Option<SampleRate>,
    /// Whether the microphone is on even in a call in which the caller does not speak.
    pub has_open_mic: bool,
    features: &'static [Feature],
    pub events: Vec<EventKind>,
    /// Those of them that a bot need not report, so that their absence proves nothing.
    pub optional_events: &'static [EventKind],
    /// Whether a reply's text comes only once the reply has been spoken.
    pub has_late_text: bool,
    /// The measures whose events come, but not at the moment that they tell of.
    pub untimed: &'static [Measure],
    /// The fix for a bot that hides its tools' names or arguments.
    pub reveals_tools: &'static str,
    /// What its URLs may begin with.
    pub schemes: &'static [&'static str],
    /// Where a bot of its kind is called on this machine, with `{port}` to fill in.
    pub local_url: &'static str,
    /// The command that starts such a bot.
    pub spawn: &'static str,
    /// Whether the caller listens at the URL, and the bot connects.
    pub waits_for_bot: bool,
    /// Whether a bot may take the call at a UDP port.
    pub may_use_udp: bool,
}

impl Capabilities {
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }
}

impl WireKind {
    #[doc(hidden)]
    pub fn capabilities(self) -> Capabilities {
        use EventKind::*;
        use Feature::*;
        let sound_and = |more: &[EventKind]| {
            [&[Response, BotStartedSpeaking, BotStoppedSpeaking], more].concat()
        };
        let all_but = |left_out: &[EventKind]| {
            EventKind::ALL.iter().copied().filter(|event| !left_out.contains(event)).collect()
        };
        let of_an_agent = [
            [UserStartedSpeaking, UserStoppedSpeaking, UserTranscription],
            [BotInterrupted, BotEnded, LlmStarted],
            [LlmResponse, FunctionCall, FunctionCallStopped],
        ];
        let carrier = Capabilities {
            line_rate: Some(SampleRate::NARROWBAND),
            has_open_mic: true,
            features: &[Keys, Parameters, Headers],
            events: sound_and(&[BotInterrupted, BotEnded]),
            optional_events: &[],
            has_late_text: false,
            untimed: &[],
            reveals_tools: "have the bot report its tool calls in full",
            schemes: &["ws", "wss"],
            local_url: "ws://localhost:{port}/ws",
            spawn: "{python} {bot} --port {port}",
            waits_for_bot: false,
            may_use_udp: false,
        };
        // Only on the eval transport may the client choose what is reported.
        let pipecat = || Capabilities {
            events: all_but(&[Transfer, Image]),
            optional_events: &[VadUserStartedSpeaking, VadUserStoppedSpeaking, LlmMarker],
            reveals_tools: "Pipecat hides them unless its PipelineWorker is given \
                rtvi_observer_params=RTVIObserverParams(function_call_report_level=\
                {\"*\": RTVIFunctionCallReportLevel.FULL})",
            ..carrier
        };
        match self {
            Self::Eval => Capabilities {
                line_rate: None,
                has_open_mic: false,
                features: &[Text, Keys, Context, Images, QuietHangUp, Headers],
                events: all_but(&[Transfer]),
                ..carrier
            },
            Self::Twilio => Capabilities { schemes: &["ws", "wss", "http", "https"], ..carrier },
            Self::Sip => Capabilities {
                features: &[Keys, Headers],
                events: sound_and(&[BotEnded, Transfer]),
                schemes: &["sip", "sips"],
                local_url: "sip:bot@127.0.0.1:{port}",
                may_use_udp: true,
                ..carrier
            },
            Self::AudioSocket => Capabilities {
                features: &[Keys, Parameters],
                events: sound_and(&[BotEnded]),
                schemes: &["tcp"],
                local_url: "tcp://localhost:{port}",
                ..carrier
            },
            Self::Telnyx | Self::Plivo | Self::Exotel => carrier,
            Self::Vonage => Capabilities { line_rate: Some(SampleRate::WIDEBAND), ..carrier },
            Self::Protobuf => Capabilities {
                line_rate: None,
                has_open_mic: false,
                features: &[Text, Keys, Headers],
                schemes: &["ws", "wss", "http", "https"],
                local_url: "ws://localhost:{port}/ws-client",
                ..pipecat()
            },
            Self::WebRtc => Capabilities {
                line_rate: Some(SampleRate::WIDEBAND),
                features: &[Text, Keys, Parameters, Headers],
                untimed: &[Measure::LeadingSilence],
                schemes: &["http", "https"],
                local_url: "http://localhost:{port}/api/offer",
                ..pipecat()
            },
            Self::Realtime => Capabilities {
                line_rate: Some(SampleRate::SUPER_WIDEBAND),
                has_open_mic: false,
                features: &[Text, Headers, Session],
                events: sound_and(of_an_agent.as_flattened()),
                optional_events: &[UserTranscription],
                untimed: &[Measure::Transcription, Measure::TurnDecision],
                local_url: "ws://localhost:{port}/v1/realtime",
                ..carrier
            },
            Self::LiveKit => Capabilities {
                line_rate: Some(SampleRate::FULLBAND),
                features: &[Text],
                events: sound_and(
                    &[
                        of_an_agent.as_flattened(),
                        &[VadUserStartedSpeaking, VadUserStoppedSpeaking],
                    ]
                    .concat(),
                ),
                untimed: &[Measure::TurnDecision, Measure::LlmFirstToken, Measure::TtsFirstAudio],
                schemes: &["tcp"],
                local_url: "tcp://127.0.0.1:{port}",
                spawn: "{python} -m livekit.agents console {bot} --connect-addr 127.0.0.1:{port}",
                has_late_text: true,
                waits_for_bot: true,
                ..carrier
            },
        }
    }

    /// `text` as a URL. Where all of a wire's URLs begin alike, `HOST:PORT` is enough.
    #[doc(hidden)]
    pub fn whole_url(self, text: &str) -> String {
        match self.capabilities().schemes {
            [scheme] if !text.contains("://") => format!("{scheme}://{text}"),
            _ => text.into(),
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
