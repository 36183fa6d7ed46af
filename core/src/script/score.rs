//! The results of a script's turns, as they come in.

use std::mem;
use std::time::Duration;

use super::check::{Decision, Search};
use crate::measure::millis;
use crate::outcome::{ExpectationOutcome, Failure, FailureKind, Outcome, TurnOutcome, TurnStatus};
use crate::scenario::{Input, Location, Script, Turn};
use crate::timeline::{Sent, Timeline};

/// A timed send that is later than this no longer tests what its author meant.
const LATEST_TIMED_SEND: Duration = Duration::from_millis(100);

/// Something that was decided.
pub enum Change {
    TurnBegan { index: usize, input: Option<String> },
    Checked { turn_index: usize, expectation: ExpectationOutcome },
    Failed(Failure),
}

pub struct Score {
    pub turns: Vec<TurnOutcome>,
    failures: Vec<Failure>,
    /// Set once a timed send has gone out late. What fails from then on is not the bot's fault.
    late_send: Option<(usize, String)>,
    locations: Vec<Option<Location>>,
    changes: Vec<Change>,
}

impl Score {
    /// Every turn as not run.
    pub fn new(script: &Script) -> Self {
        let not_run = |(turn_index, turn): (usize, &Turn)| TurnOutcome {
            turn_index,
            input: turn.input.as_ref().map(Input::text),
            status: TurnStatus::NotRun,
            expectations: Vec::new(),
            duration_ms: 0,
        };
        Self {
            turns: script.turns.iter().enumerate().map(not_run).collect(),
            failures: Vec::new(),
            late_send: None,
            locations: script.turns.iter().map(|turn| turn.location.clone()).collect(),
            changes: Vec::new(),
        }
    }

    /// Puts the results into an outcome that already has its timeline's digest.
    pub fn apply(self, outcome: &mut Outcome) {
        outcome.turns = self.turns;
        outcome.failures.extend(self.failures);
        if let Some((_, cause)) = self.late_send {
            (outcome.clock.trusted, outcome.clock.cause) = (false, Some(cause));
        }
    }

    pub(super) fn has_failures(&self) -> bool {
        !self.failures.is_empty()
    }

    pub(super) fn take_changes(&mut self) -> Vec<Change> {
        mem::take(&mut self.changes)
    }

    pub(super) fn begin(&mut self, index: usize, turn: &Turn, sent: Option<&Sent>) {
        self.changes.push(Change::TurnBegan { index, input: self.turns[index].input.clone() });
        let late = sent
            .map(Sent::wait)
            .filter(|&late| turn.send_after.is_some() && late > LATEST_TIMED_SEND);
        if let Some(late) = late {
            self.late_send.get_or_insert((
                index,
                format!("voxcheck sent turn {index} {} ms late", millis(late)),
            ));
        }
    }

    pub(super) fn end(&mut self, turn: usize, duration: Duration) {
        let outcome = &mut self.turns[turn];
        outcome.duration_ms = duration.as_millis() as u64;
        if outcome.status == TurnStatus::NotRun {
            outcome.status = TurnStatus::Passed;
        }
    }

    pub(super) fn decide(
        &mut self,
        turn_index: usize,
        index: usize,
        search: &Search<'_>,
        decision: Decision,
        timeline: &Timeline,
    ) {
        let expectation = ExpectationOutcome {
            expectation_index: index,
            event_name: search.event,
            passed: decision.result.is_ok(),
            matched: decision.result.clone().unwrap_or_default(),
            judgements: decision.judgements,
        };
        self.turns[turn_index].expectations.push(expectation.clone());
        self.changes.push(Change::Checked { turn_index, expectation });
        if let Err(failure) = decision.result {
            let failure = Failure {
                expectation_index: Some(index),
                location: search.expectation.location.clone(),
                ..failure
            };
            self.fail(turn_index, failure, timeline, decision.known);
        }
    }

    /// Adds a failure that was certain at `at`.
    pub(super) fn fail(
        &mut self,
        turn: usize,
        mut failure: Failure,
        timeline: &Timeline,
        at: Duration,
    ) {
        if let Some(outcome) = self.turns.get_mut(turn) {
            failure.turn_index = Some(turn);
            failure.location = failure.location.or_else(|| self.locations[turn].clone());
            outcome.status = TurnStatus::Failed;
            if let Some(expectation) =
                failure.expectation_index.and_then(|index| outcome.expectations.get_mut(index))
            {
                (expectation.passed, expectation.matched) = (false, String::new());
            }
        }
        if let Some((_, cause)) =
            self.late_send.as_ref().filter(|(late_turn, _)| *late_turn <= turn)
        {
            failure.kind = FailureKind::Error;
            failure.reason =
                format!("{cause}, so this says nothing of the bot: {}", failure.reason);
            failure.hint = Some(
                "a longer delay_ms leaves time for the transcript and the verdict before it".into(),
            );
        }
        let failure = failure.in_light_of(timeline, at);
        self.changes.push(Change::Failed(failure.clone()));
        self.failures.push(failure);
    }
}
