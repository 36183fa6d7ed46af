//! What a judge found about one part of a criterion.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Answer;

const MOST_QUOTED_CHARS: usize = 200;

/// One part of a criterion, and what the call showed of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// What the part is to the criterion.
    pub part: Part,
    /// The part, in the criterion's own words.
    pub text: String,
    /// Whether the demand is met, or the condition or exception arose.
    pub answer: Answer,
    /// The chance that `answer` is right.
    pub confidence: f64,
    /// Whether it was a close call.
    pub unsure: bool,
    /// Whether code settled it, with no model.
    pub by_code: bool,
    /// The words that decide it, unless it is decided by their absence.
    pub quote: Option<Quote>,
}

/// The parts of a criterion.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Part {
    /// Something that the bot must do, or must not.
    Demand,
    /// The only case in which a demand applies.
    Condition,
    /// The case in which a demand does not apply.
    Exception,
}

/// A sentence or a tool call of the conversation, as it stands there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quote {
    /// Whose it is.
    pub source: Source,
    /// Which of that source's turns or calls, from 1.
    pub turn: usize,
    /// The sentence, or the call with its arguments.
    pub words: String,
}

/// The kinds of message that can be quoted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// A turn of the caller's.
    Caller,
    /// A turn of the bot's.
    Bot,
    /// A tool call of the bot's.
    ToolCall,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let standing = match (self.part, self.answer) {
            (Part::Demand, Answer::Yes) => "met",
            (Part::Demand, Answer::NotApplicable) => "does not apply",
            (Part::Demand, _) => "not met",
            (Part::Condition, Answer::Yes) => "condition arose",
            (Part::Condition, _) => "condition did not arise",
            (Part::Exception, Answer::Yes) => "exception arose",
            (Part::Exception, _) => "exception did not arise",
        };
        let doubt = if self.unsure { " (unsure)" } else { "" };
        write!(f, "{standing}{doubt}: \"{}\"", self.text)?;
        self.quote.iter().try_for_each(|quote| write!(f, " ({quote})"))
    }
}

impl fmt::Display for Quote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = match self.source {
            Source::Caller => "caller turn",
            Source::Bot => "bot turn",
            Source::ToolCall => "tool call",
        };
        let rest = if self.words.chars().nth(MOST_QUOTED_CHARS).is_some() { "..." } else { "" };
        write!(f, "{source} {}: \"{:.MOST_QUOTED_CHARS$}{rest}\"", self.turn, self.words)
    }
}
