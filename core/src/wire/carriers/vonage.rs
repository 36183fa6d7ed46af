//! Vonage's voice WebSocket: binary PCM at 16 kHz, and commands in JSON.

use std::time::Duration;

use serde_json::{Value, json};

use super::message::{Message, clear};
use super::stream::Encoding;
use crate::audio::{Pcm, SampleRate, to_le_bytes};
use crate::wire::{Frame, Incoming, MicEncoder, Outgoing, Parameters, Wire};

pub(in crate::wire) struct Vonage {
    parameters: Parameters,
    has_warned: bool,
}

impl Vonage {
    pub(in crate::wire) fn new(parameters: Parameters) -> Self {
        Self { parameters, has_warned: false }
    }
}

impl Wire for Vonage {
    fn opening(&self) -> Vec<Frame> {
        let mut connected = json!(self.parameters);
        connected["event"] = "websocket:connected".into();
        connected["content-type"] = "audio/l16;rate=16000".into();
        vec![connected.into()]
    }

    fn cleared(&self) -> Vec<Frame> {
        vec![json!({"event": "websocket:cleared"}).into()]
    }

    fn mic_encoder(&self, _: SampleRate) -> MicEncoder {
        Box::new(|samples| Frame::Binary(to_le_bytes(samples)))
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        let press = |key| json!({"event": "websocket:dtmf", "digit": key, "duration": 100}).into();
        outgoing.keys().chars().map(press).collect()
    }

    fn decode(&mut self, _: Duration, message: &str) -> Result<Vec<Incoming>, String> {
        let message = Message::read(message, "action")?;
        Ok(vec![match message.kind() {
            "clear" => clear(),
            "notify" => {
                let payload = message.get::<Value>("payload");
                let echo = json!({"event": "websocket:notify", "payload": payload});
                Incoming::Mark { echo: echo.to_string() }
            }
            _ => message.pass_over("Vonage", &mut self.has_warned),
        }])
    }

    fn decode_binary(&mut self, _: Duration, message: &[u8]) -> Result<Vec<Incoming>, String> {
        let samples =
            Encoding::Linear.decode(message).map_err(|how| format!("sent audio that {how}"))?;
        Ok(vec![Incoming::Audio(Pcm { rate: SampleRate::WIDEBAND, samples })])
    }

    fn close_empties_speaker(&self) -> bool {
        true
    }
}
