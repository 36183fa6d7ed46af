//! From a bot's `media`, `mark` and `clear` to audio, receipts and reports.
//!
//! No error quotes a value of the bot's, which may be a parameter that it was given.

use std::borrow::Cow;
use std::mem;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::Twilio;
use crate::audio::g711::decode_mu_law;
use crate::audio::{Pcm, SampleRate};
use crate::scenario::EventKind;
use crate::timeline::Report;
use crate::wire::Incoming;

const LONGEST_EVENT_SHOWN: usize = 40;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Envelope<'a> {
    event: Option<&'a RawValue>,
    #[serde(rename = "streamSid")]
    stream: Option<&'a RawValue>,
    media: Option<&'a RawValue>,
    mark: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Media<'a> {
    #[serde(borrow)]
    payload: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Mark {
    name: String,
}

impl Twilio {
    pub(super) fn read(&mut self, message: &str) -> Result<Incoming, String> {
        let envelope: Envelope<'_> = serde_json::from_str(message).map_err(|error| {
            let fault = if error.is_data() { "no plain JSON object" } else { "not JSON" };
            format!("sent a message that is {fault}, at column {}", error.column())
        })?;
        let event = part::<String>(envelope.event);
        let Some(event @ ("media" | "mark" | "clear")) = event.as_deref() else {
            return Ok(Incoming::Report(self.pass_over(event.as_deref())));
        };
        let faulty = |how: &str| format!("sent a `{event}` message {how}");
        match part::<String>(envelope.stream) {
            Some(stream) if stream == self.stream => {}
            Some(_) => return Err(faulty("with another `streamSid` than that of `start`")),
            None => return Err(faulty("without the `streamSid` of `start`")),
        }
        match event {
            "media" => {
                let Media { payload } = part(envelope.media)
                    .ok_or_else(|| faulty("without text in `media.payload`"))?;
                audio(&payload).map(Incoming::Audio).map_err(faulty)
            }
            "mark" => {
                let Mark { name } =
                    part(envelope.mark).ok_or_else(|| faulty("without text in `mark.name`"))?;
                Ok(Incoming::Mark { echo: self.message("mark", json!({"name": name})) })
            }
            _ => Ok(Incoming::Report(Report::signal(EventKind::BotInterrupted))),
        }
    }

    /// For a message of another kind, Twilio logs one warning a call, and the call goes on.
    fn pass_over(&mut self, event: Option<&str>) -> Report {
        if mem::replace(&mut self.has_warned, true) {
            return Report::Other("unknown".into());
        }
        let what = event.map_or("that names no `event`".into(), |event| {
            let shown = &event[..event.floor_char_boundary(LONGEST_EVENT_SHOWN)];
            format!("with the event `{shown}`")
        });
        Report::Error { text: format!("Twilio would drop its message {what}"), fatal: false }
    }
}

fn part<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

fn audio(payload: &str) -> Result<Pcm, &'static str> {
    let codes = BASE64_STANDARD.decode(payload).map_err(|_| "whose payload is not base64")?;
    if codes.starts_with(b"RIFF") && codes.get(8..12) == Some(b"WAVE") {
        return Err("whose payload has a WAV header; Twilio takes bare mu-law at 8 kHz");
    }
    let samples = codes.into_iter().map(decode_mu_law).collect();
    Ok(Pcm { rate: SampleRate::NARROWBAND, samples })
}
