//! The bot's reports, gathered into the events that scenarios name.

use std::mem;
use std::time::Duration;

use serde_json::{Map, Value};

use super::Report;
use crate::scenario::EventKind;

/// Something that the bot did or reported.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Event {
    pub(crate) kind: EventKind,
    pub(crate) at: Duration,
    /// When the LLM run that produced it began; else `at`.
    pub(crate) began: Duration,
    pub(crate) text: String,
    fields: Map<String, Value>,
}

impl Event {
    /// One of its further keys; null if it has none by that name.
    pub(crate) fn field(&self, name: &str) -> &Value {
        self.fields.get(name).unwrap_or(&Value::Null)
    }

    /// The function of a tool call, if the bot named it.
    pub(crate) fn call_name(&self) -> Option<&str> {
        self.field("name").as_str()
    }

    pub(crate) fn call_args(&self) -> Map<String, Value> {
        self.field("args").as_object().cloned().unwrap_or_default()
    }

    /// Its text, or a tool call's signature.
    pub(crate) fn summary(&self) -> String {
        match self.kind {
            EventKind::FunctionCall | EventKind::FunctionCallStopped => {
                format!("{}({})", self.call_name().unwrap_or("?"), self.field("args"))
            }
            _ => self.text.clone(),
        }
    }

    /// The event as Pipecat's results list it.
    pub(crate) fn to_json(&self) -> Value {
        use EventKind::*;
        let mut object = Map::from_iter([("type".into(), self.kind.name().into())]);
        let text_key = match self.kind {
            UserTranscription => Some("transcript"),
            LlmResponse | LlmMarker => Some("text"),
            _ => (!self.text.is_empty()).then_some("text"),
        };
        object.extend(text_key.map(|key| (key.into(), self.text.as_str().into())));
        object.extend(self.fields.clone());
        object.insert("at".into(), seconds(self.at));
        object.into()
    }

    /// A stretch of speech as the `response` that it counts as.
    pub(super) fn spoken(onset: Duration, end: Duration, text: String) -> Self {
        let fields = Map::from_iter([("started_at".into(), seconds(onset))]);
        Self { kind: EventKind::Response, at: end, began: onset, text, fields }
    }
}

impl std::fmt::Display for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", format!("{} {}", self.kind, self.summary().trim()).trim_end())
    }
}

pub(crate) fn seconds(time: Duration) -> Value {
    (time.as_millis() as f64 / 1000.0).into()
}

#[derive(Debug, Default)]
pub(super) struct EventLog {
    pub(super) all: Vec<Event>,
    pub(super) first_tokens: Vec<Duration>,
    pub(super) last_token: Option<Duration>,
    run: Option<LlmRun>,
}

#[derive(Debug)]
struct LlmRun {
    began: Duration,
    first_token: Option<Duration>,
    text: String,
}

impl EventLog {
    pub(super) fn note(&mut self, at: Duration, report: Report) {
        match report {
            Report::Event { kind, text, fields } => {
                let mut began = at;
                match kind {
                    EventKind::LlmStarted => {
                        self.run = Some(LlmRun { began, first_token: None, text: String::new() });
                    }
                    // Tokens that trail an interruption belong to no reply.
                    EventKind::BotInterrupted => self.run = None,
                    EventKind::LlmMarker => began = self.run.as_ref().map_or(at, |run| run.began),
                    _ => {}
                }
                self.all.push(Event { kind, at, began, text, fields });
            }
            Report::LlmText(token) => {
                let Some(run) = &mut self.run else { return };
                run.text.push_str(&token);
                self.last_token = Some(at);
                if run.first_token.is_none() {
                    run.first_token = Some(at);
                    self.first_tokens.push(at);
                }
            }
            Report::LlmStopped => {
                let Some(LlmRun { began, first_token, text }) = mem::take(&mut self.run) else {
                    return;
                };
                let fields = first_token.map(|time| ("started_at".into(), seconds(time)));
                let fields = fields.into_iter().collect();
                self.all.push(Event { kind: EventKind::LlmResponse, at, began, text, fields });
            }
            _ => {}
        }
    }
}
