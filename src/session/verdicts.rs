//! Asks the judge during a call, and has it give its reasons afterwards.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{engine_failure, off_thread};
use crate::judge::{Judge, Question};
use crate::outcome::{Failure, FailureKind, Judgement, Outcome, TurnStatus};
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
    cancel: &CancellationToken,
) {
    for turn in &mut outcome.turns {
        for expectation in &mut turn.expectations {
            let place = (Some(turn.turn_index), Some(expectation.expectation_index));
            for judgement in &mut expectation.judgements {
                if let Some(explainer) = explainer.clone().filter(|_| judgement.reason.is_none()) {
                    let Judgement { question, verdict, .. } = judgement.clone();
                    // A verdict stands without its reason.
                    let reason = off_thread(move || explainer.explain(&question, &verdict));
                    let reason = cancel.run_until_cancelled(reason).await.unwrap_or(Ok(None));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engines::EngineError;
    use crate::judge::{Answer, Subject, Verdict};
    use crate::outcome::{ExpectationOutcome, TurnOutcome};
    use crate::scenario::EventKind;

    struct Wordy;

    impl Judge for Wordy {
        fn name(&self) -> String {
            "wordy".into()
        }

        fn judge(&self, _: &Question) -> Result<Verdict, EngineError> {
            Ok(Verdict::certain(Answer::No))
        }

        fn explain(&self, _: &Question, _: &Verdict) -> Result<Option<String>, EngineError> {
            Ok(Some("It is not so.".into()))
        }
    }

    #[tokio::test]
    async fn a_cancelled_review_keeps_each_verdict_and_asks_for_no_reason() {
        let question = Question {
            criterion: "is polite".into(),
            subject: Subject::Reply { allow_continue: false, tool_call_open: false },
            conversation: Vec::new(),
            transcribed: false,
        };
        let verdict = Verdict::certain(Answer::No);
        let expectations = vec![ExpectationOutcome {
            expectation_index: 0,
            event_name: EventKind::Response,
            passed: false,
            matched: String::new(),
            judgements: vec![Judgement { question, verdict, reason: None }],
        }];
        let status = TurnStatus::Failed;
        let turn = TurnOutcome { turn_index: 0, input: None, status, expectations, duration_ms: 0 };
        let decided = Outcome { turns: vec![turn], ..Outcome::default() };

        let cancel = CancellationToken::new();
        let mut outcome = decided.clone();
        review(&mut outcome, Some(Arc::new(Wordy)), false, &cancel).await;
        assert!(outcome.turns[0].expectations[0].judgements[0].reason.is_some());
        cancel.cancel();
        let mut outcome = decided.clone();
        review(&mut outcome, Some(Arc::new(Wordy)), false, &cancel).await;
        assert_eq!(outcome.turns, decided.turns);
    }
}
