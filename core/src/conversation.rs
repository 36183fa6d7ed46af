//! A conversation, in the form that Pipecat saves one.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One step of a conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    /// One turn of the caller's.
    User {
        /// The words.
        content: String,
    },
    /// All that the bot said between two turns of the caller's.
    Assistant {
        /// The words.
        content: String,
    },
    /// A function that the bot called, placed before the bot turn that it was made in.
    ToolCall {
        /// The function.
        name: String,
        /// What it was called with.
        #[serde(default)]
        arguments: Map<String, Value>,
        /// Whether it was stopped before it finished.
        #[serde(default)]
        cancelled: bool,
    },
}
