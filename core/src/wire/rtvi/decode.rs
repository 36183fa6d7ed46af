//! From a bot's RTVI messages to reports and audio.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::BuildHasher;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::python;
use crate::audio::{Pcm, SampleRate};
use crate::scenario::EventKind;
use crate::timeline::{Marker, Report, ToolCall, ToolEnd};
use crate::wire::Incoming;

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(rename = "type", borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct AudioData<'a> {
    #[serde(borrow)]
    audio: Cow<'a, str>,
    #[serde(rename = "sampleRate")]
    rate: SampleRate,
}

#[derive(Default)]
pub(super) struct Decoder {
    /// The bot's version of RTVI; empty until it has named one.
    pub(super) version: Vec<u32>,
    /// Newer bots send each transcript twice: as `user-input`, then in the older form.
    sends_user_input: bool,
    delivery: Vec<String>,
    /// Hashes, since an id may be as long as a message.
    performed_segments: HashSet<u64>,
}

impl Decoder {
    pub(super) fn decode(&mut self, message: &str) -> Result<Incoming, String> {
        self.decode_json(message).or_else(|_| self.decode_json(&python::as_json(message)))
    }

    pub(super) fn is_older_than(&self, version: [u32; 2]) -> bool {
        !self.version.is_empty() && self.version.as_slice() < version.as_slice()
    }

    fn decode_json(&mut self, message: &str) -> Result<Incoming, String> {
        let not_rtvi = |error| format!("sent a message that is not RTVI ({error})");
        let Envelope { kind, data } = serde_json::from_str(message).map_err(not_rtvi)?;
        let data = data.map_or("null", RawValue::get);
        if kind == "eval-bot-audio" {
            let unreadable = |why| format!("sent audio that cannot be played ({why})");
            return audio(data).map(Incoming::Audio).map_err(unreadable);
        }
        let report = self.report(&kind, serde_json::from_str(data).map_err(not_rtvi)?);
        Ok(Incoming::Report(report.unwrap_or_else(|| Report::Other(kind.into_owned()))))
    }

    fn report(&mut self, kind: &str, data: Value) -> Option<Report> {
        use EventKind::*;
        let text = |key: &str| data[key].as_str().unwrap_or_default();
        Some(match kind {
            "bot-ready" => self.ready(&data),
            "bot-started-speaking" => Report::signal(BotStartedSpeaking),
            "bot-stopped-speaking" => Report::signal(BotStoppedSpeaking),
            "bot-interrupted" => Report::signal(BotInterrupted),
            "user-started-speaking" => Report::signal(UserStartedSpeaking),
            "user-stopped-speaking" => Report::signal(UserStoppedSpeaking),
            "vad-user-started-speaking" => Report::signal(VadUserStartedSpeaking),
            "vad-user-stopped-speaking" => Report::signal(VadUserStoppedSpeaking),
            "user-input" => {
                self.sends_user_input = true;
                match text("input_type") {
                    "transcription" if data["final"] == true => {
                        Report::text(UserTranscription, text("text"))
                    }
                    "backchannel" => Report::text(UserBackchannel, text("text")),
                    _ => return None,
                }
            }
            "user-transcription" if data["final"] == true && !self.sends_user_input => {
                Report::text(UserTranscription, text("text"))
            }
            "bot-llm-started" => {
                self.delivery.clear();
                Report::signal(LlmStarted)
            }
            "bot-llm-text" => Report::LlmText(text("text").into()),
            "bot-llm-stopped" => Report::LlmStopped,
            "bot-llm-marker" => {
                let known = data["markers"].as_array().into_iter().flatten();
                Report::Marker(Marker {
                    text: text("text").into(),
                    meaning: data["kind"].as_str().map(Into::into),
                    raw: text("raw").into(),
                    known: known.filter_map(Value::as_str).map(Into::into).collect(),
                })
            }
            "bot-tts-started" => Report::TtsStarted,
            "bot-tts-stopped" => Report::TtsStopped,
            "bot-tts-text" => Report::text(TtsResponse, text("text")),
            "bot-output" => backchannel(&data).or_else(|| self.expression(&data))?,
            "llm-function-call-started" => Report::ToolRequested,
            "llm-function-call-in-progress" => {
                let args = data["arguments"].as_object().cloned().unwrap_or_default();
                let (id, name) = tool_identity(&data);
                Report::ToolCalled(ToolCall { id, name, args })
            }
            "llm-function-call-stopped" => {
                let (id, name) = tool_identity(&data);
                Report::ToolEnded(ToolEnd { id, name, cancelled: data["cancelled"] == true })
            }
            "metrics" => {
                event(Metrics, "", json!({"data": data.as_object().cloned().unwrap_or_default()}))
            }
            "server-message" => event(ServerMessage, &python::text(&data), json!({"data": data})),
            "flow-node-entered" => event(FlowNode, text("node"), json!({"data": data})),
            "eval-bot-image" => event(
                Image,
                "",
                json!({"width": data["width"], "height": data["height"], "format": data["format"]}),
            ),
            "error" | "error-response" => {
                let text = python::text(data.get("error").unwrap_or(&data));
                Report::Error { text, fatal: data["fatal"] == true }
            }
            _ => return None,
        })
    }

    fn ready(&mut self, data: &Value) -> Report {
        let version = data["version"].as_str().unwrap_or_default().split('.');
        self.version = version.map_while(|number| number.parse().ok()).collect();
        let can = |capability: &str| data["capabilities"][capability] != false;
        Report::Ready { hears: can("audio_in"), speaks: can("audio_out") }
    }

    /// A sound or pause once, and a delivery where it changes, in the tags that an LLM writes.
    fn expression(&mut self, data: &Value) -> Option<Report> {
        if data["will_be_spoken"] != true || data["spoken_status"] == "new" {
            return None;
        }
        let text = data["text"].as_str().unwrap_or_default();
        let tag = match data["text_type"].as_str() {
            Some("expression_sound") => format!("[[{text}]]"),
            Some("expression_pause") => format!("[[pause {text}]]"),
            _ => return self.changed_delivery(data),
        };
        let segment = self.performed_segments.hasher().hash_one(&data["segment_id"]);
        let is_new = self.performed_segments.insert(segment);
        is_new.then(|| Report::text(EventKind::Expression, tag))
    }

    fn changed_delivery(&mut self, data: &Value) -> Option<Report> {
        let delivery = Vec::<String>::deserialize(&data["delivery"]).ok()?;
        if delivery == self.delivery {
            return None;
        }
        let names = if delivery.is_empty() { "neutral".into() } else { delivery.join(", ") };
        self.delivery = delivery;
        Some(Report::text(EventKind::Expression, format!("<<{names}>>")))
    }
}

fn event(kind: EventKind, text: &str, fields: Value) -> Report {
    Report::Event {
        kind,
        text: text.into(),
        fields: serde_json::from_value(fields).unwrap_or_default(),
    }
}

/// A tool call's id and its function's name, as far as the bot reveals them.
fn tool_identity(data: &Value) -> (Option<String>, Option<String>) {
    let id = Some(&data["tool_call_id"]).filter(|id| !id.is_null()).map(python::text);
    (id, data["function_name"].as_str().map(Into::into))
}

fn backchannel(data: &Value) -> Option<Report> {
    if data["output_type"] != "backchannel" || data["spoken_status"] != "completed" {
        return None;
    }
    let spoken =
        data["spoken_progress"]["accumulated_text"].as_str().filter(|text| !text.is_empty());
    Some(Report::text(
        EventKind::BotBackchannel,
        spoken.or(data["text"].as_str()).unwrap_or_default(),
    ))
}

fn audio(data: &str) -> Result<Pcm, String> {
    let AudioData { audio, rate } =
        serde_json::from_str(data).map_err(|error| error.to_string())?;
    let bytes = BASE64_STANDARD.decode(&*audio).map_err(|error| format!("bad base64: {error}"))?;
    let (pairs, []) = bytes.as_chunks() else {
        return Err(format!("{} bytes are no whole 16-bit samples", bytes.len()));
    };
    Ok(Pcm { rate, samples: pairs.iter().copied().map(i16::from_le_bytes).collect() })
}
