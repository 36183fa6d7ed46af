//! Asks the judge during a call, and has it give its reasons afterwards.

use std::sync::Arc;

use super::{engine_failure, off_thread};
use crate::judge::{Judge, Question};
use crate::store::{Failure, FailureKind, Judgement, Outcome, TurnStatus};
use crate::timeline::Judged;

pub(super) async fn ask(judge: Arc<dyn Judge>, question: Question) -> Result<Judged, Failure> {
    let judged = off_thread(move || {
        Ok(Judged { verdict: judge.judge(&question)?, judge: judge.name(), question })
    });
    judged.await.map_err(engine_failure(FailureKind::JudgeNoVerdict))
}

/// Adds the reason for each verdict that is due one, and fails close calls if told to.
pub(super) async fn review(
    outcome: &mut Outcome,
    explainer: Option<Arc<dyn Judge>>,
    fail_when_unsure: bool,
) {
    for turn in &mut outcome.turns {
        for expectation in &mut turn.expectations {
            let place = (Some(turn.turn_index), Some(expectation.expectation_index));
            for judgement in &mut expectation.judgements {
                if let Some(explainer) = explainer.clone().filter(|_| judgement.reason.is_none()) {
                    let Judgement { question, verdict, .. } = judgement.clone();
                    // A verdict stands without its reason.
                    let reason = off_thread(move || explainer.explain(&question, &verdict)).await;
                    judgement.reason = reason.unwrap_or_else(|error| {
                        Some(format!("(no reason could be written: {error})"))
                    });
                }
                let rests_on_it = |failure: &&mut Failure| {
                    matches!(failure.kind, FailureKind::JudgeNo | FailureKind::JudgeContinue)
                        && (failure.turn_index, failure.expectation_index) == place
                };
                let failure = outcome
                    .failures
                    .iter_mut()
                    .find(rests_on_it)
                    .filter(|_| !judgement.verdict.passed());
                let refused = fail_when_unsure && judgement.verdict.unsure;
                match failure {
                    Some(failure) => {
                        failure.reason += &remark(judgement);
                        if refused {
                            failure.kind = FailureKind::JudgeNoVerdict;
                        }
                    }
                    None if refused && expectation.passed => {
                        let reason = format!(
                            "the judge leaned to yes on {:?}{}",
                            judgement.question.criterion,
                            remark(judgement)
                        );
                        let failure = Failure::new(
                            FailureKind::JudgeNoVerdict,
                            expectation.event_name.name(),
                            reason,
                        );
                        outcome.failures.push(Failure {
                            turn_index: place.0,
                            expectation_index: place.1,
                            ..failure
                        });
                        (expectation.passed, turn.status) = (false, TurnStatus::Failed);
                    }
                    None => {}
                }
            }
        }
    }
}

fn remark(judgement: &Judgement) -> String {
    let doubt = if judgement.verdict.unsure { " (unsure)" } else { "" };
    format!(
        "{doubt}{}",
        judgement.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default()
    )
}
