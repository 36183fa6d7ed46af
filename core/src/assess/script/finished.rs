//! The verdict on a scripted call that is over.

use std::collections::HashSet;
use std::time::Duration;

use super::cue;
use super::exchange::Exchange;
use super::review::Review;
use crate::assess::budget::not_exercised;
use crate::assess::finished_call::{CallEnd, FinishedCall};
use crate::assess::judging::Judging;
use crate::assess::scope::{Scope, Wait};
use crate::measure::millis;
use crate::outcome::{Failure, FailureKind, Judgement, Outcome, TurnStatus};
use crate::scenario::{Input, Measure, Script, Turn};
use crate::timeline::Sent;

/// A timed send that is later than this no longer tests what its author meant.
const LATEST_TIMED_SEND: Duration = Duration::from_millis(100);

/// Fills in the turns and failures of `outcome`.
pub(in crate::assess) fn assess_script(
    call: &FinishedCall<'_>,
    script: &Script,
    judging: Judging<'_>,
    outcome: &mut Outcome,
) {
    let mut pass = ScriptPass {
        call,
        script,
        judging,
        outcome,
        later_verdicts: Vec::new(),
        exercised: HashSet::new(),
        late_send: None,
    };
    let ran_to_the_end = pass.assess_exchanges();
    if let CallEnd::BrokenOff(cause) = &call.end
        && ran_to_the_end
    {
        pass.outcome.failures.push(cause.clone());
    }
    if pass.outcome.failures.is_empty() {
        pass.fail_what_was_not_tested();
    }
    if let Some(cause) = pass.late_send {
        (outcome.clock.trusted, outcome.clock.cause) = (false, Some(cause));
    }
    weigh_verdicts(outcome, judging);
}

/// One pass over a script and its call.
struct ScriptPass<'a> {
    call: &'a FinishedCall<'a>,
    script: &'a Script,
    judging: Judging<'a>,
    outcome: &'a mut Outcome,
    later_verdicts: Vec<Judgement>,
    exercised: HashSet<Measure>,
    /// Set once a timed send has gone out late. What fails from then on is not the bot's fault.
    late_send: Option<String>,
}

impl ScriptPass<'_> {
    fn scope(&self) -> Scope<'_> {
        Scope::finished(self.call.timeline, &self.call.rules, &self.later_verdicts)
    }

    /// Tells whether every turn that was begun could be decided.
    fn assess_exchanges(&mut self) -> bool {
        let (timeline, script) = (self.call.timeline, self.script);
        let mut exchange = Exchange::opening(
            script,
            &self.call.scenario.budgets,
            timeline.ready.unwrap_or_default(),
        );
        loop {
            if !self.assess_exchange(&mut exchange) {
                return false;
            }
            let must_stop = script.stop_on_failure && !self.outcome.failures.is_empty();
            let Some((index, turn)) = exchange.next_input().filter(|_| !must_stop) else {
                return true;
            };
            let sent = timeline.sent(index);
            if sent.is_none() {
                let failure = self.why_unsent(&exchange, turn);
                let is_undecided = failure.is_none();
                let failure =
                    failure.unwrap_or_else(|| self.undecided("the saved call lacks this turn"));
                self.fail(index, None, failure);
                if is_undecided || script.stop_on_failure {
                    return !is_undecided;
                }
            }
            let late = sent
                .map(|sent| sent.wait())
                .filter(|&late| turn.send_after.is_some() && late > LATEST_TIMED_SEND);
            if let Some(late) = late {
                self.late_send
                    .get_or_insert(format!("voxcheck sent turn {index} {} ms late", millis(late)));
            }
            exchange = exchange.following(sent);
        }
    }

    /// What kept the caller from sending the input after `exchange`, if the call shows it.
    fn why_unsent(&self, exchange: &Exchange<'_>, turn: &Turn) -> Option<Failure> {
        let scope = exchange.own_part(self.scope());
        let timed = turn
            .send_after
            .as_ref()
            .map(|after| cue::when_timed(&scope, after, exchange.handover()));
        timed.and_then(|timed| timed.ok()?.err()).or_else(|| cue::obstacle(&scope, scope.now))
    }

    /// Tells whether the exchange could be decided.
    fn assess_exchange(&mut self, exchange: &mut Exchange<'_>) -> bool {
        for index in exchange.turns() {
            let written = self.script.turns[index].input.as_ref().map(Input::text);
            let sent = self.call.timeline.sent(index).and_then(Sent::text);
            if sent != written.as_deref() {
                let reason =
                    format!("in the saved call this turn sent {:?}", sent.unwrap_or_default());
                self.fail(index, None, lacking(&reason));
                return false;
            }
        }
        self.later_verdicts.clear();
        let unsettled = loop {
            let Err(wait) = exchange.settle(self.scope()) else { break None };
            if let Err(failure) = self.supply(wait) {
                let (begun, open) = (exchange.begun_turns(), exchange.open_search());
                let last = exchange.begun.last().filter(|turn| turn.settled.is_none());
                let place = open.and(last).map(|turn| turn.decisions.len());
                break Some((last.map_or(begun.end, |turn| turn.index), place, failure));
            }
        };
        let (review, unreviewed) = loop {
            let mut review = exchange.review(self.scope());
            let Some((turn, place, wait)) = review.waiting.take() else { break (review, None) };
            if let Err(failure) = self.supply(wait) {
                break (review, Some((turn, Some(place), failure)));
            }
        };
        self.take(review);
        let Some((turn, place, failure)) = unsettled.or(unreviewed) else { return true };
        self.fail(turn, place, failure);
        false
    }

    /// Gets the verdict that a check waits for. Anything else it waits for will never come.
    fn supply(&mut self, wait: Wait) -> Result<(), Failure> {
        match wait {
            Wait::Verdict(question) if !matches!(self.call.end, CallEnd::BrokenOff(_)) => {
                let judgement = self.judging.ask(*question)?;
                self.later_verdicts.push(judgement);
                Ok(())
            }
            Wait::Transcript => Err(self.undecided("some of the bot's speech has no transcript")),
            _ => Err(self.undecided("the saved call goes on, or ends, before this can be decided")),
        }
    }

    /// The failure of a check that the call is too short for, unless it is known what cut it short.
    fn undecided(&self, reason: &str) -> Failure {
        if let CallEnd::BrokenOff(cause) = &self.call.end { cause.clone() } else { lacking(reason) }
    }

    fn take(&mut self, review: Review) {
        for turn in review.turns {
            let index = turn.turn_index;
            self.outcome.turns[index] = turn;
        }
        self.exercised.extend(review.exercised);
        review.failures.into_iter().for_each(|(at, failure)| self.add(at, failure));
    }

    /// Fails the turn `index`, or its expectation at `place`.
    fn fail(&mut self, index: usize, place: Option<usize>, mut failure: Failure) {
        let (turn, outcome) = (&self.script.turns[index], &mut self.outcome.turns[index]);
        outcome.status = TurnStatus::Failed;
        if let Some(checked) = place.and_then(|place| outcome.expectations.get_mut(place)) {
            (checked.passed, checked.matched) = (false, String::new());
        }
        (failure.turn_index, failure.expectation_index, failure.location) =
            (Some(index), place, turn.location.clone());
        if let Some(expectation) = place.and_then(|place| turn.expect.get(place)) {
            failure.event_name = self.call.rules.resolve(expectation.event).name().into();
            failure.location.clone_from(&expectation.location);
        }
        self.add(self.call.timeline.turn_end(index), failure);
    }

    fn add(&mut self, at: Duration, mut failure: Failure) {
        if let Some(cause) = &self.late_send {
            failure.kind = FailureKind::Error;
            failure.reason =
                format!("{cause}, so this says nothing of the bot: {}", failure.reason);
            failure = failure.with_hint(
                "a longer delay_ms leaves time for the transcript and the verdict before it",
            );
        }
        self.outcome.failures.push(failure.in_light_of(self.call.timeline, at));
    }

    fn fail_what_was_not_tested(&mut self) {
        let budgets = &self.call.scenario.budgets;
        let idle = budgets.iter().filter(|budget| !self.exercised.contains(&budget.measure));
        self.outcome.failures.extend(idle.map(|budget| not_exercised(budget, None)));
        if budgets.is_empty()
            && self.exercised.is_empty()
            && self.script.expectations().next().is_none()
        {
            let failure = Failure::new(
                FailureKind::NotExercised,
                Failure::HARNESS,
                "the scenario has no check",
            );
            self.outcome.failures.push(failure);
        }
    }
}

/// The failure of a check that the call holds too little for.
fn lacking(reason: &str) -> Failure {
    Failure::new(FailureKind::Error, "replay", reason)
        .with_hint("run the scenario against the bot again")
}

/// Adds the judge's reasons, and leaves each expectation that rests on a close call undecided.
fn weigh_verdicts(outcome: &mut Outcome, judging: Judging<'_>) {
    for turn in &mut outcome.turns {
        for expectation in &mut turn.expectations {
            let place = (Some(turn.turn_index), Some(expectation.expectation_index));
            for judgement in &mut expectation.judgements {
                judging.explain(judgement);
                let reason = judgement
                    .reason
                    .as_ref()
                    .map(|reason| format!(": {reason}"))
                    .unwrap_or_default();
                let doubt = judging.doubt(&judgement.verdict);
                let rests_on_it = |failure: &&mut Failure| {
                    matches!(failure.kind, FailureKind::JudgeNo | FailureKind::JudgeContinue)
                        && (failure.turn_index, failure.expectation_index) == place
                        && !judgement.verdict.passed()
                };
                if let Some(failure) = outcome.failures.iter_mut().find(rests_on_it) {
                    let unsure = if judgement.verdict.unsure { " (unsure)" } else { "" };
                    failure.reason += &format!("{unsure}{reason}");
                    failure.kind =
                        if doubt.is_some() { FailureKind::JudgeNoVerdict } else { failure.kind };
                } else if let Some(doubt) = doubt.filter(|_| expectation.passed) {
                    let reason = format!("{doubt} on {:?}{reason}", judgement.question.criterion);
                    let failure = Failure::new(
                        FailureKind::JudgeNoVerdict,
                        expectation.event_name.name(),
                        reason,
                    );
                    let failure =
                        failure.with_hint("`--unsure pass` takes a close call as the judge leaned");
                    outcome.failures.push(Failure {
                        turn_index: place.0,
                        expectation_index: place.1,
                        ..failure
                    });
                    (expectation.passed, turn.status) = (false, TurnStatus::Failed);
                }
            }
        }
    }
}
