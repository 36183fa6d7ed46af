//! Telnyx's media streaming, two-way, in PCMU.

use std::time::Duration;

use serde_json::{Value, json};

use super::message::{Message, clear};
use super::stream::{self, Encoding, uuid};
use crate::audio::SampleRate;
use crate::wire::{
    CallIdentity, Frame, Incoming, MicEncoder, Numbering, Outgoing, Parameters, Wire,
};

pub(in crate::wire) struct Telnyx {
    stream: String,
    call: CallIdentity,
    parameters: Parameters,
    has_warned: bool,
}

impl Telnyx {
    pub(in crate::wire) fn new(call: CallIdentity, parameters: Parameters) -> Self {
        Self { stream: uuid(rand::random()), call, parameters, has_warned: false }
    }

    fn message(&self, event: &str, body: Value) -> Value {
        json!({"event": event, "stream_id": self.stream, event: body})
    }

    fn call_control_id(&self) -> String {
        format!("v3:{:032x}", self.call.id)
    }
}

impl Wire for Telnyx {
    fn opening(&self) -> Vec<Frame> {
        let start = json!({
            "user_id": uuid(0),
            "call_control_id": self.call_control_id(),
            "call_session_id": uuid(self.call.id),
            "from": self.call.from,
            "to": self.call.to,
            "media_format": {"encoding": "PCMU", "sample_rate": SampleRate::NARROWBAND, "channels": 1},
            "custom_parameters": self.parameters,
        });
        let connected = json!({"event": "connected", "version": "1.0.0"});
        vec![connected.into(), self.message("start", start).into()]
    }

    fn numbering(&self) -> Numbering {
        stream::numbering(|place| (place > 0).then(|| format!(r#""sequence_number":"{place}""#)))
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder {
        stream::media("stream_id", &self.stream, Encoding::MuLaw, rate)
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        let press = |key| self.message("dtmf", json!({"digit": key})).into();
        outgoing.keys().chars().map(press).collect()
    }

    fn decode(&mut self, _: Duration, message: &str) -> Result<Vec<Incoming>, String> {
        let message = Message::read(message, "event")?;
        Ok(vec![match message.kind() {
            "media" => message.audio(Encoding::MuLaw, SampleRate::NARROWBAND)?,
            "mark" => {
                let echo = self.message("mark", json!({"name": message.mark_name()?}));
                Incoming::Mark { echo: echo.to_string() }
            }
            "clear" => clear(),
            _ => message.pass_over("Telnyx", &mut self.has_warned),
        }])
    }

    fn close_empties_speaker(&self) -> bool {
        true
    }

    fn closing(&self) -> Vec<Frame> {
        let stop = json!({"user_id": uuid(0), "call_control_id": self.call_control_id()});
        vec![self.message("stop", stop).into()]
    }
}
