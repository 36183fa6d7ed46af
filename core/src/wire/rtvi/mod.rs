//! RTVI over Pipecat's eval transport, from Pipecat 1.7 on.

mod decode;
pub(super) mod metrics;
mod python;
#[cfg(test)]
mod tests;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use url::Url;

use super::{Frame, Incoming, MicEncoder, Outgoing, Wire, WireOptions};
use crate::audio::{SampleRate, to_le_bytes};
use crate::timeline::Report;
use decode::Decoder;

const LABEL: &str = "rtvi-ai";
const VERSION: &str = "2.5.0";

pub(super) struct Rtvi {
    options: WireOptions,
    decoder: Decoder,
    sent: u64,
}

impl Rtvi {
    pub(super) fn new(options: WireOptions) -> Self {
        Self { options, decoder: Decoder::default(), sent: 0 }
    }
}

impl Wire for Rtvi {
    /// Pipecat before 1.13 reads the flags here, and hears no audio without `user_audio`.
    fn annotate(&self, url: &mut Url) {
        let flags = [
            ("skip_tts", !self.options.bot_audio),
            ("capture_bot_audio", self.options.bot_audio),
            ("capture_bot_images", true),
            ("user_audio", self.options.mic.is_some()),
            ("trigger_disconnect", self.options.trigger_disconnect),
        ];
        let set = flags.into_iter().filter(|flag| flag.1).map(|(name, _)| (name, "true"));
        url.query_pairs_mut().extend_pairs(set);
    }

    /// Unless `eval-connect` comes first, the bot takes the socket for a phone call.
    fn opening(&self) -> Vec<Frame> {
        let flags = json!({
            "skip_tts": !self.options.bot_audio,
            "capture_bot_audio": self.options.bot_audio,
            "capture_bot_images": true,
        });
        let about = json!({"library": "voxcheck", "library_version": env!("CARGO_PKG_VERSION")});
        let ready = json!({"version": VERSION, "about": about});
        vec![eval_message("eval-connect", flags), message("client-ready", "client-ready", ready)]
    }

    fn on_connect(&self) -> Option<Report> {
        None
    }

    /// Every optional event is asked for, so that a saved call can be checked anew.
    fn setup(&self) -> Vec<Frame> {
        let reports = json!({
            "function_call_report_level": {"*": "full"},
            "vad_user_speaking": true,
            "llm_markers": true,
        });
        let mut messages = vec![eval_message("eval-configure", reports)];
        // An empty context would wipe the one that the bot has just set up.
        if !self.options.context.is_empty() {
            messages.push(eval_message("eval-context", json!({"messages": self.options.context})));
        }
        messages
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder {
        let head = format!(
            r#"{{"label":"{LABEL}","type":"raw-audio","id":"mic","data":{{"sampleRate":{},"numChannels":1,"base64Audio":""#,
            rate.hertz()
        );
        Box::new(move |samples| {
            let mut text = head.clone();
            BASE64_STANDARD.encode_string(to_le_bytes(samples), &mut text);
            Frame::Text(text + "\"}}")
        })
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        self.sent += 1;
        let id = self.sent.to_string();
        vec![match outgoing {
            Outgoing::Text(content) => {
                // True leaves `skip_tts` as it is. False would turn speech on after this run.
                let options = json!({"run_immediately": true, "audio_response": true});
                message("send-text", &id, json!({"content": content, "options": options}))
            }
            Outgoing::Keys(keys) => {
                message("dtmf", &id, json!({"buttons": keys.chars().collect::<Vec<_>>()}))
            }
            Outgoing::Image { bytes, media_type } => {
                let image = json!({"image": BASE64_STANDARD.encode(bytes), "format": media_type});
                eval_message("eval-image", image)
            }
        }]
    }

    fn decode(&mut self, message: &str) -> Result<Incoming, String> {
        self.decoder.decode(message)
    }

    /// On a bot with one pipeline for all calls, `eval-cancel` ends the process.
    fn closing(&self) -> Vec<Frame> {
        let cancel = self.options.stop_bot || self.decoder.pipeline_per_call;
        cancel.then(|| eval_message("eval-cancel", json!({}))).into_iter().collect()
    }
}

fn message(kind: &str, id: &str, data: Value) -> Frame {
    json!({"label": LABEL, "type": kind, "id": id, "data": data}).into()
}

fn eval_message(name: &str, data: Value) -> Frame {
    message("client-message", name, json!({"t": name, "d": data}))
}
