//! Goes over an exchange whose expectations are matched, with all that the bot said and did in it.

use std::time::Duration;

use super::backchannel;
use super::check::{Decision, Search};
use super::exchange::Exchange;
use super::matched_turn::MatchedTurn;
use super::prohibition::LaterChecks;
use super::second_look::HeardCheck;
use super::window::Output;
use crate::assess::budget::{BudgetResult, Reply, TimedTurn, not_exercised};
use crate::assess::scope::{Pending, Scope, Wait};
use crate::assess::speech_reports::{Proof, is_speech_report, without_sound};
use crate::outcome::{ExpectationOutcome, Failure, Judgement, TurnOutcome, TurnStatus};
use crate::scenario::{Expectation, Input, Intent, Measure};
use crate::timeline::{Activity, LAST_WORD_WAIT};

/// An exchange's turns as far as they can be decided.
#[derive(Default)]
pub struct Review {
    pub turns: Vec<TurnOutcome>,
    /// Each failure, with the time up to which the call explains it.
    pub failures: Vec<(Duration, Failure)>,
    /// The first expectation that cannot be decided yet, by turn and place, and what it waits for.
    pub waiting: Option<(usize, usize, Wait)>,
    /// The measures whose budgets had a chance to fail.
    pub(super) exercised: Vec<Measure>,
}

impl Exchange<'_> {
    /// The expectations that have been decided in their place, with their turns. A prohibition
    /// that has held so far is left out.
    pub fn decided(&self) -> impl Iterator<Item = (usize, ExpectationOutcome, Option<Failure>)> {
        self.begun.iter().flat_map(|turn| {
            let decided = turn.decisions.iter().enumerate();
            decided
                .filter(|(_, (search, decision))| {
                    decision.result.is_err() || !search.expectation.is_prohibition()
                })
                .map(|(place, (search, decision))| {
                    let failure = decision
                        .result
                        .clone()
                        .err()
                        .map(|failure| turn.place(failure, Some(place)));
                    (turn.index, outcome_of(place, search, decision), failure)
                })
        })
    }

    /// How many expectations have been decided in their place.
    pub fn decided_count(&self) -> usize {
        self.begun.iter().map(|turn| turn.decisions.len()).sum()
    }

    /// Decides the prohibitions, the budgets and the bot's reports of speech, on all of `scope`.
    pub fn review(&self, scope: Scope<'_>) -> Review {
        let mut review = Review::default();
        for turn in &self.begun {
            self.review_turn(scope, turn, &mut review);
        }
        if review.failures.is_empty() && review.waiting.is_none() && scope.is_cut {
            review.waiting = self.begun.iter().find_map(|turn| self.unwatched(scope, turn));
        }
        review
    }

    fn review_turn(&self, scope: Scope<'_>, turn: &MatchedTurn<'_>, review: &mut Review) {
        let (earlier, end) = (review.failures.len(), self.own_part(scope).now);
        let mut expectations = Vec::new();
        for (place, (search, decision)) in turn.decisions.iter().enumerate() {
            let mut outcome = outcome_of(place, search, decision);
            let heard = HeardCheck::new(&turn.prohibition(scope, search, decision), decision);
            heard.iter().for_each(|heard| heard.describe(&mut outcome));
            let weighed = |failure| heard.iter().fold(failure, |it, heard| heard.weigh(it));
            let failure = match &decision.result {
                Err(failure) => Some((decision.known, weighed(failure.clone()))),
                Ok(_) => match self.later_fault(scope, turn, place, &mut outcome.judgements) {
                    Ok(Some(failure)) => Some((end, weighed(failure))),
                    Ok(None) => heard.and_then(|it| it.against_pass()).map(|it| (end, it)),
                    Err(wait) => {
                        review.waiting.get_or_insert((turn.index, place, wait));
                        None
                    }
                },
            };
            if let Some((at, failure)) = failure {
                (outcome.passed, outcome.matched) = (false, String::new());
                review.failures.push((at, turn.place(failure, Some(place))));
            }
            expectations.push(outcome);
        }
        review.failures.extend(turn.fault.clone().map(|fault| (end, turn.place(fault, None))));
        if !self.ends_script() && turn.settled.is_some() {
            self.review_budgets(scope, turn, review);
        }
        let decided = turn.settled.map_or(turn.window.anchor, |handover| handover.decided);
        review.turns.push(TurnOutcome {
            turn_index: turn.index,
            input: turn.turn.input.as_ref().map(Input::text),
            status: if review.failures.len() > earlier {
                TurnStatus::Failed
            } else {
                TurnStatus::Passed
            },
            expectations,
            duration_ms: (decided - turn.window.anchor).as_millis() as u64,
        });
    }

    /// What the rest of the turn shows to be wrong with an expectation that held in its place.
    fn later_fault(
        &self,
        scope: Scope<'_>,
        turn: &MatchedTurn<'_>,
        place: usize,
        judgements: &mut Vec<Judgement>,
    ) -> Pending<Option<Failure>> {
        let (search, decision) = &turn.decisions[place];
        // A caller that cut in on purpose left the bot no time to make, or to hold, its sound.
        let is_timed = self.next_input().is_some_and(|(_, next)| next.send_after.is_some());
        let unless_cut_in = |found: Pending<_>| {
            if is_timed || self.ends_script() { Ok(found.unwrap_or(None)) } else { found }
        };
        if let Some(Output::Event(last)) = decision.claims.last()
            && let report = &scope.timeline.events()[*last]
            && is_speech_report(&scope, report)
            && let Some(failure) = unless_cut_in(without_sound(&scope, report, Proof::Voice))?
        {
            return Ok(Some(failure));
        }
        if let (Intent::Backchannel, Some(sent)) = (turn.intent, &turn.window.sent)
            && search.expectation.forbids_stopping()
            && turn.fault.is_none()
        {
            return unless_cut_in(backchannel::fell_silent(&scope, sent, search));
        }
        match &decision.result {
            Ok(matched) if search.expectation.is_prohibition() => {
                let mut later = self.begun.iter().filter(|later| later.index > turn.index);
                let describing = later
                    .find(|later| later.turn.expect.iter().any(Expectation::describes_a_reply));
                let is_a_reply = |(search, decision): &(Search<'_>, Decision)| {
                    search.expectation.is_about_words() && !decision.claims.is_empty()
                };
                let later = LaterChecks {
                    claim_a_reply: turn.decisions[place + 1..].iter().any(is_a_reply),
                    take_over_at: describing.map_or(Duration::MAX, |later| later.window.start.at),
                };
                turn.prohibition(scope, search, decision).breach(
                    matched,
                    &self.claimed,
                    later,
                    judgements,
                )
            }
            _ => Ok(None),
        }
    }

    fn review_budgets(&self, scope: Scope<'_>, turn: &MatchedTurn<'_>, review: &mut Review) {
        let Some(sent) = &turn.window.sent else { return };
        let reply = match self.next_input() {
            _ if !turn.turn.is_owed_a_reply() => Reply::NotOwed,
            Some((_, next)) if next.send_after.is_some() => Reply::CutOff,
            _ => Reply::Owed,
        };
        let timed = TimedTurn { timeline: scope.timeline, sent, reply };
        for (place, budget) in turn.budgets.iter().enumerate() {
            let is_own = place < turn.turn.budgets.len();
            // The bot should talk on through a backchannel, so the scenario's bound on stopping is not for it.
            if !is_own
                && turn.intent == Intent::Backchannel
                && budget.measure == Measure::BargeInStop
            {
                continue;
            }
            let failure = match timed.hold(budget) {
                BudgetResult::Kept => None,
                BudgetResult::Broken(failure) => Some(*failure),
                // The bot kept the silence that was asked of it.
                BudgetResult::Idle(gap) if gap.is_a_missing_reply() && reply == Reply::NotOwed => {
                    None
                }
                BudgetResult::Idle(gap) if is_own => Some(not_exercised(budget, Some(gap))),
                BudgetResult::Idle(_) => continue,
            };
            review.exercised.push(budget.measure);
            review.failures.extend(
                failure.map(|failure| (self.own_part(scope).now, turn.place(failure, None))),
            );
        }
    }

    /// A prohibition that the saved call was too short for: its caller, who had other checks, went
    /// on in the middle of the reply.
    fn unwatched(&self, scope: Scope<'_>, turn: &MatchedTurn<'_>) -> Option<(usize, usize, Wait)> {
        let place =
            turn.decisions.iter().position(|(search, _)| search.expectation.is_prohibition())?;
        let scope = self.own_part(scope);
        if self.next_input().is_some_and(|(_, next)| next.send_after.is_some()) {
            return None;
        }
        let is_over = scope.timeline.reply.at(scope.now) == Activity::Quiet;
        let watched =
            turn.reply_over(&scope, if is_over { Duration::ZERO } else { LAST_WORD_WAIT });
        Some((turn.index, place, watched.err()?))
    }
}

fn outcome_of(place: usize, search: &Search<'_>, decision: &Decision) -> ExpectationOutcome {
    ExpectationOutcome {
        expectation_index: place,
        event_name: search.event,
        passed: decision.result.is_ok(),
        matched: decision.result.clone().unwrap_or_default(),
        judgements: decision.judgements.clone(),
        second_looks: Vec::new(),
        own_text: None,
    }
}
