//! How a scripted call is going, for someone who watches it.

use std::collections::HashSet;
use std::mem;

use crate::assess::Exchange;
use crate::outcome::{ExpectationOutcome, Failure, Outcome, TurnOutcome};
use crate::scenario::{Input, Script};

/// One step of a scripted call. It decides nothing: the verdict comes from `assess`.
pub enum TurnNews {
    Began { index: usize, input: Option<String> },
    Checked { turn_index: usize, expectation: ExpectationOutcome },
    Failed(Failure),
}

/// Tells each piece of a scripted call's news once.
#[derive(Default)]
pub struct ScriptNews {
    unread: Vec<TurnNews>,
    turns_begun: usize,
    /// The first turn of the exchange being followed, and how many of its expectations were decided.
    followed: (usize, usize),
    checked: HashSet<(usize, usize)>,
    failed: HashSet<(Option<usize>, Option<usize>, String)>,
}

impl ScriptNews {
    /// What has happened since this was last called.
    pub fn take(&mut self) -> Vec<TurnNews> {
        mem::take(&mut self.unread)
    }

    /// Adds what only the verdict on the whole call has shown.
    pub fn conclude(&mut self, outcome: &Outcome) {
        self.reviewed(&outcome.turns, &outcome.failures);
    }

    pub(super) fn reviewed<'f>(
        &mut self,
        turns: &[TurnOutcome],
        failures: impl IntoIterator<Item = &'f Failure>,
    ) {
        for turn in turns {
            turn.expectations.iter().for_each(|one| self.checked(turn.turn_index, one.clone()));
        }
        failures.into_iter().for_each(|failure| self.failed(failure.clone()));
    }

    pub(super) fn follow(&mut self, script: &Script, exchange: &Exchange<'_>) {
        let begun = exchange.begun_turns();
        let followed = (begun.start, exchange.decided_count());
        let mut decided = (mem::replace(&mut self.followed, followed) != followed)
            .then(|| exchange.decided())
            .into_iter()
            .flatten()
            .peekable();
        for index in begun {
            if index >= self.turns_begun {
                self.turns_begun = index + 1;
                self.unread.push(TurnNews::Began {
                    index,
                    input: script.turns[index].input.as_ref().map(Input::text),
                });
            }
            while let Some((_, expectation, failure)) = decided.next_if(|(turn, ..)| *turn == index)
            {
                self.checked(index, expectation);
                failure.into_iter().for_each(|failure| self.failed(failure));
            }
        }
    }

    fn checked(&mut self, turn_index: usize, expectation: ExpectationOutcome) {
        if self.checked.insert((turn_index, expectation.expectation_index)) {
            self.unread.push(TurnNews::Checked { turn_index, expectation });
        }
    }

    fn failed(&mut self, failure: Failure) {
        if self.failed.insert((
            failure.turn_index,
            failure.expectation_index,
            failure.event_name.clone(),
        )) {
            self.unread.push(TurnNews::Failed(failure));
        }
    }
}
