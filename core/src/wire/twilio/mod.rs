//! Twilio Media Streams, from the carrier's side of a two-way stream.

mod decode;
#[cfg(test)]
mod tests;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Incoming, MicEncoder, Numbering, Outgoing, Parameters, Wire};
use crate::audio::g711::{decode_mu_law, encode_mu_law};
use crate::audio::{SampleRate, is_audible};
use crate::timeline::Report;

/// Of the right form, and nobody's.
const ACCOUNT: &str = "AC00000000000000000000000000000000";

pub(super) struct Twilio {
    stream: String,
    call: String,
    parameters: Parameters,
    has_warned: bool,
}

impl Twilio {
    /// Bots keep their calls apart by these identifiers, so each call has its own.
    pub(super) fn new(parameters: Parameters) -> Self {
        let identifier = |prefix| format!("{prefix}{:032x}", rand::random::<u128>());
        Self { stream: identifier("MZ"), call: identifier("CA"), parameters, has_warned: false }
    }

    fn message(&self, event: &str, body: Value) -> String {
        json!({"event": event, "streamSid": self.stream, event: body}).to_string()
    }
}

impl Wire for Twilio {
    fn opening(&self) -> Vec<String> {
        let connected = json!({"event": "connected", "protocol": "Call", "version": "1.0.0"});
        let start = json!({
            "accountSid": ACCOUNT,
            "streamSid": self.stream,
            "callSid": self.call,
            "tracks": ["inbound"],
            "mediaFormat": {
                "encoding": "audio/x-mulaw",
                "sampleRate": SampleRate::NARROWBAND,
                "channels": 1,
            },
            "customParameters": self.parameters,
        });
        vec![connected.to_string(), self.message("start", start)]
    }

    fn on_connect(&self) -> Option<Report> {
        Some(Report::PickedUp)
    }

    /// `connected` has no number, and `start` is 1.
    fn numbering(&self) -> Numbering {
        let mut numbers = 0_u64..;
        Box::new(move |message| match (numbers.next(), message.strip_suffix('}')) {
            (Some(number @ 1..), Some(open)) => format!(r#"{open},"sequenceNumber":"{number}"}}"#),
            _ => message,
        })
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder {
        let (stream, mut chunk, mut captured) = (self.stream.clone(), 0_u64, 0);
        Box::new(move |samples| {
            let timestamp = rate.duration_of(captured).as_millis();
            (chunk, captured) = (chunk + 1, captured + samples.len());
            let payload = BASE64_STANDARD.encode(Vec::from_iter(samples.iter().map(compand)));
            format!(
                r#"{{"event":"media","streamSid":"{stream}","media":{{"track":"inbound","chunk":"{chunk}","timestamp":"{timestamp}","payload":"{payload}"}}}}"#
            )
        })
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<String> {
        let press = |key| self.message("dtmf", json!({"track": "inbound_track", "digit": key}));
        match outgoing {
            Outgoing::Keys(keys) => keys.chars().map(press).collect(),
            Outgoing::Text(_) | Outgoing::Image { .. } => {
                unreachable!("a scenario that needs these is refused before its call")
            }
        }
    }

    fn decode(&mut self, message: &str) -> Result<Incoming, String> {
        self.read(message)
    }

    fn close_empties_speaker(&self) -> bool {
        true
    }

    fn closing(&self) -> Vec<String> {
        vec![self.message("stop", json!({"accountSid": ACCOUNT, "callSid": self.call}))]
    }
}

/// A sample that is barely audible would round to one that is not, and the speech that the bot
/// gets would end sooner than the speech that is timed. It takes the next louder code instead.
fn compand(&sample: &i16) -> u8 {
    let code = encode_mu_law(sample);
    code - u8::from(is_audible(sample) && !is_audible(decode_mu_law(code)))
}
