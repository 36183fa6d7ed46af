//! What an RTVI client says and hears, on any transport.

use serde_json::{Value, json};

use super::decode::Decoder;
use crate::wire::{Incoming, Outgoing};

pub(in crate::wire) const LABEL: &str = "rtvi-ai";
const VERSION: &str = "2.5.0";

#[derive(Default)]
pub(in crate::wire) struct Client {
    decoder: Decoder,
    sent: u64,
}

impl Client {
    /// The message that asks for `bot-ready`.
    pub(in crate::wire) fn ready() -> String {
        let about = json!({"library": "voxcheck", "library_version": env!("CARGO_PKG_VERSION")});
        message("client-ready", "client-ready", json!({"version": VERSION, "about": about}))
    }

    pub(in crate::wire) fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<String> {
        let (kind, data) = match outgoing {
            Outgoing::Text(content) => {
                // True leaves `skip_tts` as it is. False would turn speech on after this run.
                let options = json!({"run_immediately": true, "audio_response": true});
                ("send-text", vec![json!({"content": content, "options": options})])
            }
            other if self.decoder.is_older_than([2, 1]) => {
                ("dtmf", other.keys().chars().map(|key| json!({"button": key})).collect())
            }
            other => ("dtmf", vec![json!({"buttons": Vec::from_iter(other.keys().chars())})]),
        };
        let numbered = data.into_iter().map(|data| {
            self.sent += 1;
            message(kind, &self.sent.to_string(), data)
        });
        numbered.collect()
    }

    pub(in crate::wire) fn decode(&mut self, message: &str) -> Result<Incoming, String> {
        self.decoder.decode(message)
    }

    /// From RTVI 2.2 on, each connection has a pipeline of its own.
    pub(super) fn has_pipeline_per_call(&self) -> bool {
        self.decoder.version.as_slice() >= [2, 2].as_slice()
    }
}

pub(super) fn message(kind: &str, id: &str, data: Value) -> String {
    json!({"label": LABEL, "type": kind, "id": id, "data": data}).to_string()
}
