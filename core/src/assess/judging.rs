//! Asks the judge, and says what its verdicts count for.

use crate::engine::{Answer, EngineError, Judge, Question, Verdict};
use crate::outcome::{Failure, FailureKind, Judgement};

/// A judge, and how to take its close calls. Its methods block.
#[derive(Clone, Copy)]
pub struct Judging<'a> {
    pub judge: &'a dyn Judge,
    /// Whether a close call counts as the answer that the judge leaned to.
    pub accepts_unsure: bool,
}

impl Judging<'_> {
    pub(super) fn ask(&self, question: Question) -> Result<Judgement, Failure> {
        let (verdict, findings) = self.judge.examine(&question).map_err(no_verdict)?;
        Ok(Judgement { question, verdict, findings, reason: None })
    }

    /// Adds the judge's own reason, or else the findings that decide. A verdict stands without.
    pub(super) fn explain(&self, judgement: &mut Judgement) {
        let reason = self.judge.explain(&judgement.question, &judgement.verdict);
        let is_due = judgement.verdict.unsure || judgement.verdict.answer == Answer::No;
        judgement.reason = reason
            .unwrap_or_else(|error| Some(format!("(no reason could be written: {error})")))
            .or_else(|| judgement.deciding_findings().filter(|_| is_due));
    }

    /// Why `verdict` decides nothing, if it is too close a call.
    pub(super) fn doubt(&self, verdict: &Verdict) -> Option<String> {
        let leaning = if verdict.passed() { "yes" } else { "no" };
        (verdict.unsure && !self.accepts_unsure)
            .then(|| format!("the judge was unsure, and leaned to {leaning}"))
    }
}

/// The failure of a judge that gave no answer.
pub fn no_verdict(error: EngineError) -> Failure {
    let kind = match error {
        EngineError::Unavailable(_) => FailureKind::NoJudge,
        EngineError::Failed(_) => FailureKind::JudgeNoVerdict,
    };
    Failure::new(kind, Failure::HARNESS, error.to_string())
}
