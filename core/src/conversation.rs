//! A conversation, in the form that Pipecat saves one.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One step of a conversation.
///
/// A bot turn is all that the bot said between two turns of the caller's. It is one message, after
/// its tool calls. Only in a question about a whole call are words that were over when a function
/// was called a message of their own, before it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    /// One turn of the caller's.
    User {
        /// The words.
        content: String,
    },
    /// The bot's words.
    Assistant {
        /// The words.
        content: String,
    },
    /// A function that the bot called.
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

/// `messages` with each of the bot's turns as one message, after all its tool calls.
pub fn by_turns(messages: Vec<Message>) -> Vec<Message> {
    let (mut turns, mut said) = (Vec::new(), Vec::new());
    let end_turn = |said: Vec<String>| {
        (!said.is_empty()).then(|| Message::Assistant { content: said.join(" ") })
    };
    for message in messages {
        match message {
            Message::Assistant { content } => said.push(content),
            Message::ToolCall { .. } => turns.push(message),
            Message::User { .. } => {
                turns.extend(end_turn(std::mem::take(&mut said)));
                turns.push(message);
            }
        }
    }
    turns.extend(end_turn(said));
    turns
}
