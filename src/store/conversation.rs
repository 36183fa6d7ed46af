//! A conversation file, whoever saved it.

use std::path::Path;

use super::StoreError;
use crate::conversation::Message;
use crate::text;

const MOST_BYTES: u64 = 4 << 20;
const FORM: &str = "a conversation is a JSON list of messages, each with the role user or \
    assistant and a content, or the role tool_call and a name";

/// The messages in `path`, of which there is at least one.
pub(crate) fn read_conversation(path: &Path) -> Result<Vec<Message>, StoreError> {
    let refusal = |problem: &str| StoreError::new(path, text::printable(problem));
    let json = text::read_file(path, MOST_BYTES).map_err(|error| refusal(&error.to_string()))?;
    let messages: Vec<Message> =
        serde_json::from_str(&json).map_err(|error| refusal(&format!("{error}; {FORM}")))?;
    if messages.is_empty() { Err(refusal("it holds no message to judge")) } else { Ok(messages) }
}
