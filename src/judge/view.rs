//! What the model is shown of a conversation.

use std::borrow::Cow;
use std::sync::LazyLock;

use fancy_regex::Regex;
use serde_json::{Map, Value};

use super::sounds::{Pronouncer, respelled, with_numbers_restored};
use super::values::on_twelve_hours;
use super::wording::pattern;
use super::{Question, Subject};
use crate::engines::EngineError;
use crate::text;
use crate::timeline::Message;

const MOST_CRITERION_BYTES: usize = 2_000;
/// More than any context holds, so that a longer conversation is refused before any work on it.
const MOST_CONVERSATION_BYTES: usize = 128 << 10;

/// A conversation with its numbers in one form, and misheard words put right.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct View {
    /// One line for each message.
    pub(super) transcript: String,
    /// The words or calls of the bot's that are judged.
    pub(super) judged: String,
    /// All that the caller said.
    pub(super) caller: String,
}

/// Why `question` cannot be asked, if it cannot.
pub(super) fn flaw(question: &Question) -> Option<String> {
    let size = serde_json::to_vec(&question.conversation).map_or(0, |json| json.len());
    let flaw = match (question.subject, question.conversation.last()) {
        _ if !text::has_words(&question.criterion) => "the criterion has no words",
        _ if question.criterion.len() > MOST_CRITERION_BYTES => {
            &format!("the criterion is over {MOST_CRITERION_BYTES} bytes; divide it into several")
        }
        _ if size > MOST_CONVERSATION_BYTES => &format!(
            "the conversation is too long for the judge: over {MOST_CONVERSATION_BYTES} bytes"
        ),
        (Subject::Conversation, _)
        | (Subject::ToolCall, Some(Message::ToolCall { .. }))
        | (Subject::Reply { .. } | Subject::BotTurn, Some(Message::Assistant { .. })) => {
            return None;
        }
        (Subject::ToolCall, _) => "the conversation must end with the tool_call that is judged",
        _ => "the conversation must end with the assistant message that is judged",
    };
    Some(flaw.into())
}

impl View {
    pub(super) fn of(
        question: &Question,
        pronouncer: &dyn Pronouncer,
    ) -> Result<Self, EngineError> {
        let mut view = Self::default();
        let mut lines = Vec::new();
        for (index, message) in question.conversation.iter().enumerate() {
            let is_last = index + 1 == question.conversation.len();
            let is_judged = is_last || question.subject == Subject::Conversation;
            let (label, words) = match message {
                Message::User { content } => {
                    let words = plain(content);
                    view.caller += &format!("{words}\n");
                    lines.push(format!("User: {words}"));
                    continue;
                }
                Message::Assistant { content } if is_judged && question.transcribed => {
                    let words = plain(&respelled(content, &question.criterion, pronouncer)?);
("Bot:", with_numbers_restored(&words, &plain(&question.criterion)))
                }
                Message::Assistant { content } => ("Bot:", plain(content)),
                Message::ToolCall { cancelled: true, .. }
                    if question.subject != Subject::ToolCall =>
                {
                    continue;
                }
                Message::ToolCall { name, arguments, .. } => ("Bot calls", call(name, arguments)),
            };
            if is_judged {
                view.judged += &format!("{words}\n");
            }
            lines.push(format!("{label} {words}"));
        }
        view.judged.pop();
        view.transcript = lines.join("\n");
        Ok(view)
    }
}

/// On one line, so that no words can pass for another speaker's or for the question.
fn plain(words: &str) -> String {
    text::canonical(&one_line(words))
}

fn one_line(words: &str) -> String {
    static MARKUP: LazyLock<Regex> = pattern!(r"<\|[^|<>]{0,40}\|>");
    let words = MARKUP.try_replacen(words, 0, " ").unwrap_or(Cow::Borrowed(words));
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn call(name: &str, arguments: &Map<String, Value>) -> String {
    let arguments: Vec<String> =
        arguments.iter().map(|(key, value)| format!("{key}={value}")).collect();
    on_twelve_hours(&one_line(&format!("{name}({})", arguments.join(", "))))
}
