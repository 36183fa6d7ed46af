//! The bot's reports, gathered into the events that scenarios name.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use serde_json::{Map, Value};

use super::Report;
use crate::timeline::EventKind;

/// Something that the bot did or reported.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub kind: EventKind,
    pub at: Duration,
    /// When it happened: `at`, but for what the ear could be sure of only later.
    pub happened: Duration,
    /// When the LLM run that produced it began; else when it happened.
    pub began: Duration,
    pub text: String,
    fields: Map<String, Value>,
}

impl Event {
    /// One of its further keys; null if it has none by that name.
    pub fn field(&self, name: &str) -> &Value {
        self.fields.get(name).unwrap_or(&Value::Null)
    }

    /// The function of a tool call, if the bot named it.
    pub fn call_name(&self) -> Option<&str> {
        self.field("name").as_str()
    }

    pub fn call_args(&self) -> Map<String, Value> {
        self.field("args").as_object().cloned().unwrap_or_default()
    }

    /// Its text, or a tool call's signature.
    pub fn summary(&self) -> String {
        match self.kind {
            EventKind::FunctionCall | EventKind::FunctionCallStopped => {
                format!("{}({})", self.call_name().unwrap_or("?"), self.field("args"))
            }
            _ => self.text.clone(),
        }
    }

    /// The event as Pipecat's results list it.
    pub fn to_json(&self) -> Value {
        use EventKind::*;
        let mut object = Map::from_iter([("type".into(), self.kind.name().into())]);
        let text_key = match self.kind {
            UserTranscription => Some("transcript"),
            LlmResponse | LlmMarker => Some("text"),
            _ => (!self.text.is_empty()).then_some("text"),
        };
        object.extend(text_key.map(|key| (key.into(), self.text.as_str().into())));
        object.extend(self.fields.clone());
        object.insert("at".into(), seconds(self.happened));
        object.into()
    }

    /// A stretch of speech as the `response` that it counts as.
    pub(super) fn spoken(onset: Duration, end: Duration, text: String) -> Self {
        let fields = Map::from_iter([("started_at".into(), seconds(onset))]);
        Self { kind: EventKind::Response, at: end, happened: end, began: onset, text, fields }
    }
}

impl std::fmt::Display for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", format!("{} {}", self.kind, self.summary().trim()).trim_end())
    }
}

pub fn seconds(time: Duration) -> Value {
    (time.as_millis() as f64 / 1000.0).into()
}

#[derive(Debug, Default)]
pub(super) struct EventLog {
    pub(super) all: Vec<Event>,
    /// Where in `all` each kind is, so that no search has to pass over a flood of another.
    places: HashMap<EventKind, Vec<usize>>,
    pub(super) first_tokens: Vec<Duration>,
    pub(super) last_token: Option<Duration>,
    runs: Vec<LlmRun>,
}

#[derive(Debug, Default)]
struct LlmRun {
    began: Duration,
    /// When each token came, and the length of the text with it.
    tokens: Vec<(Duration, usize)>,
    text: String,
    finished: Option<Duration>,
    is_interrupted: bool,
}

impl EventLog {
    pub(super) fn note(&mut self, at: Duration, report: Report) {
        // Tokens that trail an interruption belong to no reply.
        let open = self.runs.last_mut().filter(|run| run.finished.is_none() && !run.is_interrupted);
        match (report, open) {
            (Report::Event { kind, text, fields }, open) => {
                let mut began = at;
                match (kind, open) {
                    (EventKind::BotInterrupted, Some(run)) => run.is_interrupted = true,
                    (EventKind::LlmMarker, Some(run)) => began = run.began,
                    (EventKind::LlmStarted, _) => {
                        self.runs.push(LlmRun { began, ..LlmRun::default() })
                    }
                    _ => {}
                }
                self.push(Event { kind, at, happened: at, began, text, fields });
            }
            (Report::LlmText(token), Some(run)) => {
                self.first_tokens.extend(run.tokens.is_empty().then_some(at));
                self.last_token = Some(at);
                run.text.push_str(&token);
                run.tokens.push((at, run.text.len()));
            }
            (Report::LlmStopped, Some(run)) => {
                run.finished = Some(at);
                let started =
                    run.tokens.first().map(|first| ("started_at".into(), seconds(first.0)));
                let (began, text, fields) =
                    (run.began, run.text.clone(), started.into_iter().collect());
                self.push(Event {
                    kind: EventKind::LlmResponse,
                    at,
                    happened: at,
                    began,
                    text,
                    fields,
                });
            }
            _ => {}
        }
    }

    /// Adds what the ear became sure of at `at`.
    pub(super) fn heard(&mut self, kind: EventKind, at: Duration, happened: Duration) {
        let (text, fields) = Default::default();
        self.push(Event { kind, at, happened, began: happened, text, fields });
    }

    fn push(&mut self, event: Event) {
        self.places.entry(event.kind).or_default().push(self.all.len());
        self.all.push(event);
    }

    /// Those of `places` that hold an event of `kind`.
    pub(super) fn places_of(&self, kind: EventKind, places: Range<usize>) -> &[usize] {
        let all = self.places.get(&kind).map_or(&[][..], Vec::as_slice);
        let later = &all[all.partition_point(|&place| place < places.start)..];
        &later[..later.partition_point(|&place| place < places.end)]
    }

    pub(super) fn unfinished_runs(&self, from: Duration, until: Duration) -> Vec<&str> {
        let since = self.runs[self.runs.partition_point(|run| run.began < from)..].iter();
        let unfinished = since.filter(|run| run.finished.is_none_or(|finished| finished > until));
        unfinished
            .filter_map(|run| Some(&run.text[..run.tokens.iter().rfind(|it| it.0 <= until)?.1]))
            .collect()
    }
}
