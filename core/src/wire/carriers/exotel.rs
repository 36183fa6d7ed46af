//! Exotel's voicebot stream, in 16-bit PCM at 8 kHz.

use std::time::Duration;

use serde_json::{Value, json};

use super::message::{Message, clear};
use super::stream::{self, Encoding};
use crate::audio::SampleRate;
use crate::wire::{
    CallIdentity, Frame, Incoming, MicEncoder, Numbering, Outgoing, Parameters, Wire,
};

const ACCOUNT: &str = "voxcheck";

pub(in crate::wire) struct Exotel {
    stream: String,
    call: CallIdentity,
    parameters: Parameters,
    has_warned: bool,
}

impl Exotel {
    pub(in crate::wire) fn new(call: CallIdentity, parameters: Parameters) -> Self {
        let stream = format!("{:032x}", rand::random::<u128>());
        Self { stream, call, parameters, has_warned: false }
    }

    fn message(&self, event: &str, body: Value) -> Value {
        json!({"event": event, "stream_sid": self.stream, event: body})
    }

    fn call_sid(&self) -> String {
        format!("{:032x}", self.call.id)
    }
}

impl Wire for Exotel {
    fn opening(&self) -> Vec<Frame> {
        let start = json!({
            "stream_sid": self.stream,
            "call_sid": self.call_sid(),
            "account_sid": ACCOUNT,
            "from": self.call.from,
            "to": self.call.to,
            "custom_parameters": self.parameters,
            "media_format": {"encoding": "base64", "sample_rate": "8000", "bit_rate": "128kbps"},
        });
        vec![json!({"event": "connected"}).into(), self.message("start", start).into()]
    }

    fn numbering(&self) -> Numbering {
        stream::numbering(|place| (place > 0).then(|| format!(r#""sequence_number":{place}"#)))
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder {
        stream::media("stream_sid", &self.stream, Encoding::Linear, rate)
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        let press = |key| self.message("dtmf", json!({"digit": key, "duration": "100"})).into();
        outgoing.keys().chars().map(press).collect()
    }

    fn decode(&mut self, _: Duration, message: &str) -> Result<Vec<Incoming>, String> {
        let message = Message::read(message, "event")?;
        if !matches!(message.kind(), "media" | "mark" | "clear") {
            return Ok(vec![message.pass_over("Exotel", &mut self.has_warned)]);
        }
        message.check_stream("stream_sid", &self.stream)?;
        Ok(vec![match message.kind() {
            "media" => message.audio(Encoding::Linear, SampleRate::NARROWBAND)?,
            "mark" => {
                let echo = self.message("mark", json!({"name": message.mark_name()?}));
                Incoming::Mark { echo: echo.to_string() }
            }
            _ => clear(),
        }])
    }

    fn close_empties_speaker(&self) -> bool {
        true
    }

    fn closing(&self) -> Vec<Frame> {
        let stop =
            json!({"call_sid": self.call_sid(), "account_sid": ACCOUNT, "reason": "callended"});
        vec![self.message("stop", stop).into()]
    }
}
