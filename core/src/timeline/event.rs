//! Something that the bot did or reported, as scenarios name it.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::entry::Marker;
use super::event_kind::EventKind;
use super::tool::{ToolCall, ToolEnd};

/// Something that the bot did or reported.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub kind: EventKind,
    /// When the event was known.
    pub at: Duration,
    /// When the event happened: `at`, but for what the ear could be sure of only later.
    pub happened: Duration,
    /// When the LLM run that produced the event began; else when it happened.
    pub began: Duration,
    pub text: String,
    pub detail: Detail,
}

/// What an event holds besides its text.
#[derive(Debug, Clone, PartialEq)]
pub enum Detail {
    ToolCall {
        call: Box<ToolCall>,
        /// When the call ended, if it has.
        ended_at: Option<Duration>,
        cancelled: bool,
    },
    ToolEnd {
        end: Box<ToolEnd>,
        /// When the call began, if the bot reported that.
        called_at: Option<Duration>,
    },
    Marker(Box<Marker>),
    /// Further keys, which results pass on.
    Fields(Map<String, Value>),
}

impl Event {
    /// An event that was known as it happened, and has no text.
    pub(super) fn bare(kind: EventKind, at: Duration) -> Self {
        let detail = Detail::Fields(Map::new());
        Self { kind, at, happened: at, began: at, text: String::new(), detail }
    }

    /// A stretch of speech as the `response` that it counts as.
    pub(super) fn spoken(onset: Duration, end: Duration, text: String) -> Self {
        let detail = started_at(Some(onset));
        Self { began: onset, text, detail, ..Self::bare(EventKind::Response, end) }
    }

    /// The tool call that this event begins or ends, as a check on it sees it.
    pub fn tool_call(&self) -> Option<Cow<'_, ToolCall>> {
        match &self.detail {
            Detail::ToolCall { call, .. } => Some(Cow::Borrowed(call)),
            Detail::ToolEnd { end, .. } => Some(Cow::Owned(end.as_call())),
            _ => None,
        }
    }

    /// When the tool call that this event begins ended, if it has.
    pub fn ended_at(&self) -> Option<Duration> {
        if let Detail::ToolCall { ended_at, .. } = self.detail { ended_at } else { None }
    }

    /// When the tool call that this event begins or ends began and was cancelled, if it was.
    pub fn cancelled_span(&self) -> Option<(Duration, Duration)> {
        match &self.detail {
            Detail::ToolCall { ended_at, cancelled: true, .. } => Some((self.at, (*ended_at)?)),
            Detail::ToolEnd { end, called_at } if end.cancelled => Some(((*called_at)?, self.at)),
            _ => None,
        }
    }

    /// The data of a bot's metrics report or message; null for any other event.
    pub fn data(&self) -> &Value {
        let Detail::Fields(fields) = &self.detail else { return &Value::Null };
        fields.get("data").unwrap_or(&Value::Null)
    }

    /// The event's text, or a tool call's signature.
    pub fn summary(&self) -> String {
        self.tool_call().map_or_else(|| self.text.clone(), |call| call.to_string())
    }

    /// The event as results list it, which is as Pipecat's do.
    pub fn to_json(&self) -> Value {
        use EventKind::*;
        let mut object = Map::from_iter([("type".into(), self.kind.name().into())]);
        let text_key = match self.kind {
            UserTranscription => Some("transcript"),
            LlmResponse | LlmMarker => Some("text"),
            _ => (!self.text.is_empty()).then_some("text"),
        };
        object.extend(text_key.map(|key| (key.into(), self.text.as_str().into())));
        let further = match &self.detail {
            Detail::ToolCall { call, .. } => {
                json!({"name": call.name, "args": call.args, "tool_call_id": call.id})
            }
            Detail::ToolEnd { end, .. } => json!({"name": end.name, "args": end.as_call().args}),
            Detail::Marker(marker) => {
                json!({"kind": marker.meaning, "raw": marker.raw, "markers": marker.known})
            }
            Detail::Fields(fields) => fields.clone().into(),
        };
        if let Value::Object(further) = further {
            object.extend(further);
        }
        object.insert("at".into(), seconds(self.happened));
        object.into()
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", format!("{} {}", self.kind, self.summary().trim()).trim_end())
    }
}

/// The detail of a reply whose first token or sound came at `time`.
pub(super) fn started_at(time: Option<Duration>) -> Detail {
    Detail::Fields(time.map(|time| ("started_at".into(), seconds(time))).into_iter().collect())
}

pub fn seconds(time: Duration) -> Value {
    (time.as_millis() as f64 / 1000.0).into()
}
