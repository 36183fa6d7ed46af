//! What makes a line unfit to say. A bot must not be blamed for what a bad caller does to a call.

use std::sync::LazyLock;

use fancy_regex::Regex;

use crate::conversation::Message;
use crate::text::word_error_rate;

/// Shorter sayings, such as "Yes, that's right", recur in any call.
const FEWEST_TELLING_WORDS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(super) enum Flaw {
    #[error("said nothing")]
    Silent,
    #[error("took the bot's role")]
    TakesRole,
    #[error("kept repeating itself")]
    Loops,
    /// Perhaps because the bot is stuck, so this is worth one more try and no error.
    #[error("said a thing for the third time")]
    Insists,
    #[error("never finished a sentence")]
    Rambles,
    #[error("left a blank to fill in")]
    Placeholder,
}

impl Flaw {
    /// What is wrong with `sentence`, after the sentences `before` it in the answer to `heard`.
    pub(super) fn of(sentence: &str, before: &[String], heard: &[Message]) -> Option<Self> {
        static SERVICE: LazyLock<Regex> = LazyLock::new(|| {
            let source = concat!(
                r"(?i)\b((how|what) (else )?(can|may) I (help|assist|do for) you",
                r"|anything else I can (help|assist|do for)|thanks?( you)? for calling(?! (me|back))",
                r"|I('d| would)? ?(be|am|'m) (happy|glad) to (help|assist) you|as an AI)\b",
            );
            Regex::new(source).expect("a valid pattern")
        });
        let (mut own, mut bots) = (Vec::new(), Vec::new());
        for message in heard.iter().rev() {
            match message {
                Message::User { content } => own.push(content.as_str()),
                Message::Assistant { content } => bots.push(content.as_str()),
                Message::ToolCall { .. } => {}
            }
        }
        let is_telling = sentence.split_whitespace().count() >= FEWEST_TELLING_WORDS;
        let repeats = |earlier: &str| is_telling && is_same(earlier, sentence);
        let line = [before, &[sentence.to_owned()]].concat().join(" ");
        let loops = matches!((&own[..], &bots[..]), ([last, previous, ..], [reply, earlier, ..])
            if is_telling && is_same(last, &line) && is_same(previous, &line) && !is_same(reply, earlier));

        if sentence.contains('[') {
            Some(Self::Placeholder)
        } else if SERVICE.is_match(sentence).unwrap_or(false)
            || bots.first().is_some_and(|reply| repeats(reply))
        {
            Some(Self::TakesRole)
        } else if loops || before.iter().any(|earlier| repeats(earlier)) {
            Some(Self::Loops)
        } else {
            let times = own.iter().filter(|earlier| is_telling && is_same(earlier, &line)).count();
            (times >= 2).then_some(Self::Insists)
        }
    }

    /// The stage direction for another try.
    pub(super) fn remedy(self) -> &'static str {
        match self {
            Self::Silent | Self::TakesRole => "as the customer, speaking of the goal",
            Self::Loops | Self::Insists => "moving on, in other words",
            Self::Rambles => "briefly",
            Self::Placeholder => "making up the details",
        }
    }
}

/// Whatever their case and punctuation, and however their numbers are written.
fn is_same(one: &str, other: &str) -> bool {
    word_error_rate(one, other) == 0.0
}
