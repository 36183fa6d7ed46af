//! Asks the judge, and says what its verdicts count for.

use crate::engine::{EngineError, Judge, Question, Verdict};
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
        let verdict = self.judge.judge(&question).map_err(no_verdict)?;
        Ok(Judgement { question, verdict, reason: None })
    }

    /// Adds the judge's reason, where it gives one. A verdict stands without its reason.
    pub(super) fn explain(&self, judgement: &mut Judgement) {
        let reason = self.judge.explain(&judgement.question, &judgement.verdict);
        judgement.reason =
            reason.unwrap_or_else(|error| Some(format!("(no reason could be written: {error})")));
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
