//! Reads the entries of a version 1 timeline as today's.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::timeline::{Entry, EventKind, Happening, Marker, Report, ToolCall, ToolEnd};

/// What version 1 saved as the transcript of a call that was only timed.
const NO_TRANSCRIPT: &str = "(not transcribed)";

/// `entry` in today's form, unless it holds nothing.
pub(super) fn from_version_1(Entry { at, what }: Entry) -> Option<Entry> {
    let what = match what {
        Happening::Transcript { text, .. } if text == NO_TRANSCRIPT => return None,
        Happening::Bot(Report::Event { kind, text, fields }) => {
            Happening::Bot(typed(kind, text, fields))
        }
        what => what,
    };
    Some(Entry { at, what })
}

/// Version 1 kept tool calls and markers as events with loose keys.
fn typed(kind: EventKind, text: String, fields: Map<String, Value>) -> Report {
    let field = |name| fields.get(name).unwrap_or(&Value::Null);
    let text_of = |name| field(name).as_str().map(String::from);
    let id = |id: &Value| {
        (!id.is_null()).then(|| id.as_str().map_or_else(|| id.to_string(), String::from))
    };
    match kind {
        EventKind::FunctionCall => Report::ToolCalled(ToolCall {
            id: id(field("tool_call_id")),
            name: text_of("name"),
            args: field("args").as_object().cloned().unwrap_or_default(),
        }),
        EventKind::FunctionCallStopped => Report::ToolEnded(ToolEnd {
            id: id(&field("args")["tool_call_id"]),
            name: text_of("name"),
            cancelled: field("args")["cancelled"] == true,
        }),
        EventKind::LlmMarker => Report::Marker(Marker {
            text,
            meaning: text_of("kind"),
            raw: text_of("raw").unwrap_or_default(),
            known: Vec::deserialize(field("markers")).unwrap_or_default(),
        }),
        _ => Report::Event { kind, text, fields },
    }
}
