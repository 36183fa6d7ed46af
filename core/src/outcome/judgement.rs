//! A verdict of the judge, with its question and its grounds.

use serde::{Deserialize, Serialize};

use crate::engine::{Answer, Finding, Part, Question, Verdict};

/// A question that the judge was asked, and its answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    /// The question.
    pub question: Question,
    /// The answer.
    pub verdict: Verdict,
    /// What the judge found about each part of the criterion.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// Why, on one line, for a "no" or a close call.
    pub reason: Option<String>,
}

impl Judgement {
    /// Its reason, or else the findings that decide it, or else the bare verdict.
    pub fn grounds(&self) -> String {
        let Self { verdict, reason, .. } = self;
        let answer = if verdict.passed() { "yes" } else { "no" };
        let bare = || format!("the judge said {answer}, with confidence {:.2}", verdict.confidence);
        reason.clone().or_else(|| self.deciding_findings()).unwrap_or_else(bare)
    }

    /// The demands that were not met and the close calls; all the findings if there are none such.
    pub(crate) fn deciding_findings(&self) -> Option<String> {
        let decides =
            |it: &Finding| it.unsure || (it.part, it.answer) == (Part::Demand, Answer::No);
        let is_clean = !self.findings.iter().any(decides);
        let deciding = self.findings.iter().filter(|it| is_clean || decides(it));
        Some(Vec::from_iter(deciding.map(Finding::to_string)).join("; "))
            .filter(|it| !it.is_empty())
    }
}
