//! Has a finished call assessed, off the async threads, since that may wait for the judge.

use std::sync::Arc;

use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::observer::INTERRUPTED;
use super::off_thread::harness_error;
use crate::assess::{CallEnd, FinishedCall, Judging, Rules, assess};
use crate::conversation::by_turns;
use crate::engines::EngineError;
use crate::judge::{Finding, Judge, Question, Subject, Verdict};
use crate::outcome::{Judgement, Outcome, SimulationOutcome};
use crate::scenario::Scenario;
use crate::timeline::Timeline;

/// A call that is over, and who judges it.
pub(super) struct Unassessed {
    pub(super) scenario: Scenario,
    pub(super) rules: Rules,
    pub(super) timeline: Timeline,
    pub(super) end: CallEnd,
    pub(super) simulated: Option<SimulationOutcome>,
    /// The judge, or why there is none.
    pub(super) judge: Result<Arc<dyn Judge>, EngineError>,
    /// What the same judge has said of this call before.
    pub(super) saved: Vec<Judgement>,
    pub(super) fail_when_unsure: bool,
}

impl Unassessed {
    /// Once `cancel` has fired, the judge is not waited for: its verdicts so far stand, with no reasons.
    pub(super) async fn assess(self, cancel: &CancellationToken) -> Outcome {
        let call = Arc::new(self);
        let (shared, token) = (call.clone(), cancel.clone());
        match cancel
            .run_until_cancelled(async { spawn_blocking(move || shared.outcome(&token)).await })
            .await
        {
            Some(Ok(outcome)) => outcome,
            Some(Err(panic)) => {
                Outcome { failures: vec![harness_error(panic)], ..Outcome::not_run(&call.scenario) }
            }
            None => call.outcome(cancel),
        }
    }

    fn outcome(&self, cancel: &CancellationToken) -> Outcome {
        let Self { scenario, rules, timeline, end, simulated, .. } = self;
        let call = FinishedCall {
            scenario,
            rules: *rules,
            timeline,
            end: end.clone(),
            simulated: simulated.clone(),
        };
        let judge = RememberingJudge { call: self, cancel };
        assess(&call, Judging { judge: &judge, accepts_unsure: !self.fail_when_unsure })
    }
}

/// Gives saved answers where there are any, so that the same questions need no model.
struct RememberingJudge<'a> {
    call: &'a Unassessed,
    cancel: &'a CancellationToken,
}

impl RememberingJudge<'_> {
    fn recall(&self, question: &Question) -> Option<&Judgement> {
        let by_turn = |it: &Question| Question {
            conversation: by_turns(it.conversation.clone()),
            ..it.clone()
        };
        // A run saved by the first release asked of its goal with each turn's tool calls first.
        let is_goal = |it: &Question| it.subject == Subject::Conversation;
        self.call.saved.iter().find(|Judgement { question: asked, .. }| {
            asked == question || is_goal(asked) && is_goal(question) && *asked == by_turn(question)
        })
    }

    fn model(&self) -> Result<Arc<dyn Judge>, EngineError> {
        if self.cancel.is_cancelled() {
            Err(EngineError::Failed(INTERRUPTED.into()))
        } else {
            self.call.judge.clone()
        }
    }
}

impl Judge for RememberingJudge<'_> {
    fn name(&self) -> String {
        self.model().map(|judge| judge.name()).unwrap_or_default()
    }

    fn judge(&self, question: &Question) -> Result<Verdict, EngineError> {
        Ok(self.examine(question)?.0)
    }

    fn examine(&self, question: &Question) -> Result<(Verdict, Vec<Finding>), EngineError> {
        match self.recall(question) {
            Some(saved) => Ok((saved.verdict.clone(), saved.findings.clone())),
            None => self.model()?.examine(question),
        }
    }

    fn explain(&self, question: &Question, given: &Verdict) -> Result<Option<String>, EngineError> {
        match self.recall(question) {
            Some(saved) => Ok(saved.reason.clone()),
            None => self.model().map_or(Ok(None), |judge| judge.explain(question, given)),
        }
    }
}

/// The judge of a call that may need none.
pub(super) fn judge_or_error(judge: Option<Arc<dyn Judge>>) -> Result<Arc<dyn Judge>, EngineError> {
    judge.ok_or_else(|| EngineError::Unavailable("the call has no judge".into()))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;
    use crate::judge::Answer;
    use crate::outcome::FailureKind;
    use crate::scenario::{EventKind, Expectation, Turn};
    use crate::timeline::{Entry, Happening, Report};

    struct Wordy;

    impl Judge for Wordy {
        fn name(&self) -> String {
            "wordy".into()
        }

        fn judge(&self, question: &Question) -> Result<Verdict, EngineError> {
            assert_ne!(question.criterion, "panics");
            Ok(Verdict::certain(Answer::No))
        }

        fn explain(&self, _: &Question, _: &Verdict) -> Result<Option<String>, EngineError> {
            Ok(Some("It is not so.".into()))
        }
    }

    fn greeting_judged_on(criterion: &str) -> Unassessed {
        let check =
            Expectation { eval: Some(criterion.into()), ..Expectation::new(EventKind::Response) };
        let scenario = Scenario::scripted("s", vec![Turn::default().expecting(check)]);
        let reports = [
            Report::signal(EventKind::LlmStarted),
            Report::LlmText("Hi".into()),
            Report::LlmStopped,
        ];
        let mut timeline = Timeline::default();
        for (at, what) in
            (0..).zip(reports.map(Happening::Bot).into_iter().chain([Happening::HungUp]))
        {
            timeline.push(Entry { at: Duration::from_secs(at), what });
        }
        let rules = Rules::new(&scenario, Duration::from_secs(60), Duration::ZERO);
        let (end, judge) = (CallEnd::Completed, Ok(Arc::new(Wordy) as Arc<dyn Judge>));
        Unassessed {
            scenario,
            rules,
            timeline,
            end,
            simulated: None,
            judge,
            saved: Vec::new(),
            fail_when_unsure: true,
        }
    }

    #[tokio::test]
    async fn a_cancelled_assessment_keeps_saved_verdicts_and_asks_for_no_more() {
        let cancel = CancellationToken::new();
        let decided = greeting_judged_on("greets").assess(&cancel).await;
        assert!(decided.failures[0].reason.ends_with("It is not so."), "{decided:?}");
        cancel.cancel();
        let unjudged = greeting_judged_on("greets").assess(&cancel).await;
        assert_eq!(unjudged.failures[0].kind, FailureKind::JudgeNoVerdict);
        let saved = decided.judgements().cloned().collect();
        assert_eq!(
            Unassessed { saved, ..greeting_judged_on("greets") }.assess(&cancel).await,
            decided
        );
    }

    #[test]
    fn a_saved_goal_is_recalled_whichever_way_its_turns_were_ordered() {
        let goal = |conversation| Question {
            criterion: "pays".into(),
            subject: Subject::Conversation,
            conversation: serde_json::from_value(conversation).unwrap(),
            transcribed: false,
        };
        let said = |words| json!({"role": "assistant", "content": words});
        let pay = json!({"role": "tool_call", "name": "pay"});
        let (question, verdict) =
            (goal(json!([pay, said("Wait. Paid.")])), Verdict::certain(Answer::Yes));
        let saved = vec![Judgement { question, verdict, findings: Vec::new(), reason: None }];
        let call = Unassessed { saved, ..greeting_judged_on("greets") };
        let judge = RememberingJudge { call: &call, cancel: &CancellationToken::new() };
        assert!(judge.recall(&goal(json!([said("Wait."), pay, said("Paid.")]))).is_some());
        assert!(judge.recall(&goal(json!([said("Wait."), pay]))).is_none());
    }

    #[tokio::test]
    async fn a_panic_is_a_failure_of_ours() {
        let outcome = greeting_judged_on("panics").assess(&CancellationToken::new()).await;
        assert_eq!(outcome.failures[0].kind, FailureKind::Error);
    }
}
