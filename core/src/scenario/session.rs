//! What the client gives a server that is only a model: the `session:` and `tools:` of a file.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The client's half of a bot. A wire whose bot is whole takes no notice of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SessionSettings {
    /// The model's system prompt.
    pub instructions: Option<String>,
    /// The voice that it speaks with.
    pub voice: Option<String>,
    /// The functions that it may call, each with a name, a description and parameters.
    pub tools: Vec<Map<String, Value>>,
    /// How the server finds the end of the caller's turn, in the protocol's own keys.
    pub turn_detection: Map<String, Value>,
    /// The server's model for transcribing the caller.
    pub transcription: Option<String>,
    /// Whether the model is asked to speak first; by default, if the caller waits for that.
    pub greets: Option<bool>,
    /// What each tool returns.
    pub results: Vec<CannedTool>,
}

impl SessionSettings {
    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// What a tool returns, whatever its arguments.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CannedTool {
    /// The function.
    pub name: String,
    /// Its output, as the model reads it.
    pub result: String,
    /// How long it takes.
    pub delay: Duration,
}
