//! A verdict of the judge, with its question and its reason.

use serde::{Deserialize, Serialize};

use crate::engine::{Question, Verdict};

/// A question that the judge was asked, and its answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    /// The question.
    pub question: Question,
    /// The answer.
    pub verdict: Verdict,
    /// One sentence on why, for a "no" or a close call.
    pub reason: Option<String>,
}

impl Judgement {
    /// Its reason, or else the bare verdict.
    pub fn grounds(&self) -> String {
        let Self { verdict, reason, .. } = self;
        let answer = if verdict.passed() { "yes" } else { "no" };
        let bare = || format!("the judge said {answer}, with confidence {:.2}", verdict.confidence);
        reason.clone().unwrap_or_else(bare)
    }
}
