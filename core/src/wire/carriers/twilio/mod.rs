//! Twilio Media Streams, from the carrier's side of a two-way stream.

#[cfg(test)]
mod tests;
pub mod twiml;
pub mod webhook;

use std::time::Duration;

use serde_json::{Value, json};

use super::message::{Message, clear};
use super::stream::{self, Encoding};
use crate::audio::SampleRate;
use crate::wire::{
    CallIdentity, Frame, Incoming, MicEncoder, Numbering, Outgoing, Parameters, Wire,
};

pub(in crate::wire) struct Twilio {
    stream: String,
    call: CallIdentity,
    parameters: Parameters,
    has_warned: bool,
}

impl Twilio {
    pub(in crate::wire) fn new(call: CallIdentity, parameters: Parameters) -> Self {
        let stream = format!("MZ{:032x}", rand::random::<u128>());
        Self { stream, call, parameters, has_warned: false }
    }

    fn message(&self, event: &str, body: Value) -> Value {
        json!({"event": event, "streamSid": self.stream, event: body})
    }
}

impl Wire for Twilio {
    fn opening(&self) -> Vec<Frame> {
        let connected = json!({"event": "connected", "protocol": "Call", "version": "1.0.0"});
        let start = json!({
            "accountSid": self.call.account,
            "streamSid": self.stream,
            "callSid": webhook::call_sid(&self.call),
            "tracks": ["inbound"],
            "mediaFormat": {
                "encoding": "audio/x-mulaw",
                "sampleRate": SampleRate::NARROWBAND,
                "channels": 1,
            },
            "customParameters": self.parameters,
        });
        vec![connected.into(), self.message("start", start).into()]
    }

    /// `connected` has no number, and `start` is 1.
    fn numbering(&self) -> Numbering {
        stream::numbering(|place| (place > 0).then(|| format!(r#""sequenceNumber":"{place}""#)))
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder {
        stream::media("streamSid", &self.stream, Encoding::MuLaw, rate)
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        let press = |key| self.message("dtmf", json!({"track": "inbound_track", "digit": key}));
        outgoing.keys().chars().map(press).map(Frame::from).collect()
    }

    fn decode(&mut self, _: Duration, message: &str) -> Result<Vec<Incoming>, String> {
        let message = Message::read(message, "event")?;
        if !matches!(message.kind(), "media" | "mark" | "clear") {
            return Ok(vec![message.pass_over("Twilio", &mut self.has_warned)]);
        }
        if message.get::<String>("streamSid").is_none() {
            return Err(message.fault("without the `streamSid` of `start`"));
        }
        message.check_stream("streamSid", &self.stream)?;
        Ok(vec![match message.kind() {
            "media" => message.audio(Encoding::MuLaw, SampleRate::NARROWBAND)?,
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
        let call = webhook::call_sid(&self.call);
        vec![self.message("stop", json!({"accountSid": self.call.account, "callSid": call})).into()]
    }
}
