//! RTVI, and Pipecat's eval transport that carries it, from Pipecat 1.7 on.

mod client;
mod decode;
pub(super) mod metrics;
mod python;
#[cfg(test)]
mod tests;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use url::Url;

use super::{Frame, Incoming, MicEncoder, Outgoing, Wire, WireOptions};
use crate::audio::{SampleRate, to_le_bytes};
use crate::timeline::Report;
pub(super) use client::{Client, LABEL};

pub(super) struct Rtvi {
    options: WireOptions,
    client: Client,
}

impl Rtvi {
    pub(super) fn new(options: WireOptions) -> Self {
        Self { options, client: Client::default() }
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
        vec![eval_message("eval-connect", flags), Frame::Text(Client::ready())]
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
        let Outgoing::Image { bytes, media_type } = outgoing else {
            return self.client.encode(outgoing).into_iter().map(Frame::Text).collect();
        };
        let image = json!({"image": BASE64_STANDARD.encode(bytes), "format": media_type});
        vec![eval_message("eval-image", image)]
    }

    fn decode(&mut self, _: Duration, message: &str) -> Result<Vec<Incoming>, String> {
        Ok(vec![self.client.decode(message)?])
    }

    /// On a bot with one pipeline for all calls, `eval-cancel` ends the process.
    fn closing(&self) -> Vec<Frame> {
        let cancel = self.options.stop_bot || self.client.has_pipeline_per_call();
        cancel.then(|| eval_message("eval-cancel", json!({}))).into_iter().collect()
    }
}

fn eval_message(name: &str, data: Value) -> Frame {
    Frame::Text(client::message("client-message", name, json!({"t": name, "d": data})))
}
