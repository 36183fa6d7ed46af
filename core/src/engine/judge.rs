//! What a judge is asked, and what it answers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::conversation::Message;
use crate::engine::{Answer, EngineError, Finding};

/// Decides whether a conversation meets a criterion. Its methods may block.
pub trait Judge: Send + Sync {
    /// The log-odds that a caller who `said` these lines had left its `goal`, from a judge that can
    /// be trusted on that.
    #[doc(hidden)]
    fn odds_astray(&self, _goal: &str, _said: &[&str]) -> Result<Option<f64>, EngineError> {
        Ok(None)
    }

    /// Its name in results, such as `llama/granite-3.3-8b`.
    fn name(&self) -> String;

    /// Changes with anything that could change a verdict. A saved verdict is used again only by
    /// a judge with the same one.
    fn fingerprint(&self) -> String {
        self.name()
    }

    /// Loads what it needs. Called before a call connects.
    fn prepare(&self) -> Result<(), EngineError> {
        Ok(())
    }

    /// Answers `question`, the same way each time.
    fn judge(&self, question: &Question) -> Result<Verdict, EngineError>;

    /// As [`Self::judge`], with what it found about each part of the criterion.
    fn examine(&self, question: &Question) -> Result<(Verdict, Vec<Finding>), EngineError> {
        Ok((self.judge(question)?, Vec::new()))
    }

    /// One sentence on why `verdict` was given, in place of the findings. Called after the call.
    fn explain(
        &self,
        question: &Question,
        verdict: &Verdict,
    ) -> Result<Option<String>, EngineError> {
        let _ = (question, verdict);
        Ok(None)
    }
}

/// A criterion, and what it is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    /// The user's words for what should be so.
    pub criterion: String,
    /// The part of `conversation` that is judged.
    pub subject: Subject,
    /// The call up to and including the subject.
    pub conversation: Vec<Message>,
    /// Whether the bot's words are a transcript, and so may be misheard.
    pub transcribed: bool,
}

/// The part of a conversation that is judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The last message, a reply so far: yes, no or continue.
    Reply {
        /// Whether `continue` is an answer.
        allow_continue: bool,
        /// Whether the bot was still waiting for a tool, which makes a filler likelier.
        #[serde(default)]
        tool_call_open: bool,
    },
    /// The last message, a tool call: yes or no.
    ToolCall,
    /// The last message, a whole bot turn: yes, no or not applicable.
    BotTurn,
    /// All of it: yes or no.
    Conversation,
}

/// A judge's answer, and how far to trust it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The answer.
    pub answer: Answer,
    /// The probability of each answer that was on offer.
    pub probabilities: BTreeMap<Answer, f64>,
    /// The chance that `answer` is right.
    pub confidence: f64,
    /// Whether it was a close call.
    pub unsure: bool,
}

impl Verdict {
    /// A verdict that leaves no doubt.
    pub fn certain(answer: Answer) -> Self {
        Self {
            answer,
            probabilities: BTreeMap::from([(answer, 1.0)]),
            confidence: 1.0,
            unsure: false,
        }
    }

    /// Whether the criterion counts as met.
    pub fn passed(&self) -> bool {
        matches!(self.answer, Answer::Yes | Answer::NotApplicable)
    }
}
