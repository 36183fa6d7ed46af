//! A bot's tool calls, whichever wire reported them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A call of one of the bot's tools, as it begins.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: Option<String>,
    /// `None` if the bot hides its tools' names.
    pub name: Option<String>,
    pub args: Map<String, Value>,
}

/// The end of a tool call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolEnd {
    pub id: Option<String>,
    pub name: Option<String>,
    pub cancelled: bool,
}

impl ToolEnd {
    /// The end as scenarios and results show it: a call whose arguments say how it ended.
    pub fn as_call(&self) -> ToolCall {
        let args = [("tool_call_id", self.id.clone().into()), ("cancelled", self.cancelled.into())];
        let args = args.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        ToolCall { id: self.id.clone(), name: self.name.clone(), args }
    }
}

impl fmt::Display for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", self.name.as_deref().unwrap_or("?"), Value::from(self.args.clone()))
    }
}
