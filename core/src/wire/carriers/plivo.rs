//! Plivo's audio stream, two-way, with the caller in mu-law.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::message::{Message, clear};
use super::stream::{self, Encoding, uuid};
use crate::audio::SampleRate;
use crate::wire::{
    CallIdentity, Frame, Incoming, MicEncoder, Numbering, Outgoing, Parameters, Wire,
};

/// Of the right form, and nobody's.
const ACCOUNT: &str = "MA000000000000000000";

pub(in crate::wire) struct Plivo {
    stream: String,
    call: CallIdentity,
    extra_headers: String,
    has_warned: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Format {
    content_type: String,
    /// A number, or its digits as text.
    sample_rate: Value,
}

impl Plivo {
    pub(in crate::wire) fn new(call: CallIdentity, headers: &Parameters) -> Result<Self, String> {
        if headers.iter().any(|(name, value)| name.contains(';') || value.contains(';')) {
            return Err("Plivo parts its parameters by `;`, so none may hold one".into());
        }
        let pairs = Vec::from_iter(headers.iter().map(|(name, value)| format!("{name}={value}")));
        let extra_headers = pairs.join(";");
        Ok(Self { stream: uuid(rand::random()), call, extra_headers, has_warned: false })
    }
}

impl Wire for Plivo {
    fn opening(&self) -> Vec<Frame> {
        let start = json!({
            "callId": uuid(self.call.id),
            "streamId": self.stream,
            "accountId": ACCOUNT,
            "tracks": ["inbound"],
            "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": SampleRate::NARROWBAND},
        });
        vec![json!({"event": "start", "start": start, "extra_headers": self.extra_headers}).into()]
    }

    fn cleared(&self) -> Vec<Frame> {
        vec![json!({"event": "clearedAudio", "streamId": self.stream}).into()]
    }

    fn numbering(&self) -> Numbering {
        stream::numbering(|place| Some(format!(r#""sequenceNumber":{place}"#)))
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder {
        stream::media("streamId", &self.stream, Encoding::MuLaw, rate)
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        let press = |key| {
            let dtmf = json!({"track": "inbound", "digit": key});
            json!({"event": "dtmf", "streamId": self.stream, "dtmf": dtmf}).into()
        };
        outgoing.keys().chars().map(press).collect()
    }

    fn decode(&mut self, _: Duration, message: &str) -> Result<Vec<Incoming>, String> {
        let message = Message::read(message, "event")?;
        if !matches!(message.kind(), "playAudio" | "checkpoint" | "clearAudio") {
            return Ok(vec![message.pass_over("Plivo", &mut self.has_warned)]);
        }
        message.check_stream("streamId", &self.stream)?;
        Ok(vec![match message.kind() {
            "playAudio" => {
                let unplayable = "whose `contentType` and `sampleRate` are neither audio/x-mulaw \
                                  at 8000 nor audio/x-l16 at 8000, 16000 or 24000";
                let format = message.get("media").and_then(playable);
                let (encoding, rate) = format.ok_or_else(|| message.fault(unplayable))?;
                message.audio(encoding, rate)?
            }
            "checkpoint" => {
                let name: String =
                    message.get("name").ok_or_else(|| message.fault("without text in `name`"))?;
                let echo = json!({"event": "playedStream", "streamId": self.stream, "name": name});
                Incoming::Mark { echo: echo.to_string() }
            }
            _ => clear(),
        }])
    }

    fn close_empties_speaker(&self) -> bool {
        true
    }
}

fn playable(Format { content_type, sample_rate }: Format) -> Option<(Encoding, SampleRate)> {
    let hertz = sample_rate.as_u64().or_else(|| sample_rate.as_str()?.parse().ok())?;
    let encoding = match (content_type.split(';').next()?, hertz) {
        ("audio/x-mulaw", 8_000) => Encoding::MuLaw,
        ("audio/x-l16", 8_000 | 16_000 | 24_000) => Encoding::Linear,
        _ => return None,
    };
    Some((encoding, SampleRate::new(hertz as u32)?))
}
