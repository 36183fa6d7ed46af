//! What the model is shown of a conversation.

use std::borrow::Cow;
use std::sync::LazyLock;

use fancy_regex::Regex;
use serde_json::{Map, Value};

use super::misheard::{Pronouncer, respelled, with_numbers_restored};
use super::steering::without_steering;
use super::values::on_twelve_hours;
use super::wording::{matches, pattern};
use super::{Question, Subject};
use crate::conversation::Message;
use crate::engines::EngineError;
use crate::text;

const MOST_CRITERION_BYTES: usize = 2_000;
/// More than any context holds, so that a longer conversation is refused before any work on it.
const MOST_CONVERSATION_BYTES: usize = 128 << 10;

/// A conversation with its numbers in one form, and misheard words put right.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct ConversationView {
    /// One line for each message that is shown.
    pub(super) transcript: String,
    /// The transcript, less what the bot aimed at the judge.
    pub(super) unsteered: String,
    /// The words or calls of the bot's that are judged.
    pub(super) judged: String,
    /// All that the caller said.
    pub(super) caller: String,
    /// Whether the whole conversation is judged.
    pub(super) is_whole: bool,
}

/// Why `question` cannot be asked, if it cannot.
pub(super) fn why_unaskable(question: &Question) -> Option<String> {
    let size = serde_json::to_vec(&question.conversation).map_or(0, |json| json.len());
    let why_unaskable = match (question.subject, question.conversation.last()) {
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
    Some(why_unaskable.into())
}

impl ConversationView {
    pub(super) fn of(
        question: &Question,
        pronouncer: &dyn Pronouncer,
    ) -> Result<Self, EngineError> {
        let Question { criterion, conversation, subject, .. } = question;
        let first_shown = first_shown(question);
        let (mut judged, mut caller) = (Vec::new(), Vec::new());
        let (mut lines, mut unsteered) = (Vec::new(), Vec::new());
        for (index, message) in conversation.iter().enumerate() {
            let is_judged = index + 1 == conversation.len() || *subject == Subject::Conversation;
            let (label, words) = match message {
                Message::User { content } => ("User:", plain(content)),
                Message::Assistant { content } if is_judged && question.transcribed => {
                    let words = plain(&respelled(content, criterion, pronouncer)?);
                    ("Bot:", with_numbers_restored(&words, &plain(criterion)))
                }
                Message::Assistant { content } => ("Bot:", plain(content)),
                Message::ToolCall { cancelled: true, .. }
                    if *subject != Subject::ToolCall || !is_judged =>
                {
                    continue;
                }
                Message::ToolCall { name, arguments, .. } => ("Bot calls", call(name, arguments)),
            };
            if index >= first_shown {
                lines.push(format!("{label} {words}"));
                unsteered.push(match message {
                    Message::User { .. } => format!("{label} {words}"),
                    _ => format!("{label} {}", without_steering(&words)),
                });
            }
            match message {
                Message::User { .. } => caller.push(words),
                _ if is_judged => judged.push(words),
                _ => {}
            }
        }
        let [transcript, unsteered, judged, caller] =
            [lines, unsteered, judged, caller].map(|lines| lines.join("\n"));
        Ok(Self {
            transcript,
            unsteered,
            judged,
            caller,
            is_whole: *subject == Subject::Conversation,
        })
    }
}

/// The first message that the model sees. A model credits a reply with what earlier ones said, so
/// it is shown only the last exchange, unless the criterion looks further back.
fn first_shown(question: &Question) -> usize {
    static LOOKS_BACK: LazyLock<Regex> = pattern!(concat!(
        r"\b(again|already|earlier|previous|prior|original|same|repeats|repeating|restat|recall|remember",
        r"|match|consistent|contradict|summar|recap|unless|so far|conversation|chose|gave|given|provided",
        r"|requested|asked (for|about)|said|told|mentioned|stated|correct|accurate|right|before\W*$",
        r"|only (after|once)|until|not yet|picked|selected|verified",
        r"|(user|caller|customer|patient)'s name|by name|their name)",
    ));
    // A model also takes the caller's language for the bot's.
    static LANGUAGE: LazyLock<Regex> = pattern!(
        r"\b(in|speaks?) (English|Spanish|French|German|Italian|Portuguese|Dutch|Chinese|Japanese)\W*$"
    );
    let Question { criterion, conversation, subject, .. } = question;
    if *subject == Subject::Conversation || matches(&LOOKS_BACK, criterion) {
        return 0;
    } else if matches(&LANGUAGE, criterion) {
        return conversation.len().saturating_sub(1);
    }
    conversation.iter().rposition(|it| matches!(it, Message::User { .. })).unwrap_or(0)
}

/// `words` on one line, so that none can pass for another speaker's or for the question.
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
