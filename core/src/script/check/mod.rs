//! One expectation, from when its search begins until it is decided.

mod absent;
mod calls;
mod content;
mod marker;
mod metrics;

use std::time::Duration;

pub use calls::call_fits;
pub(super) use content::forbidden_text;

use super::reader::{Lapse, Reading};
use super::scope::{Cursor, Item, Pending};
use crate::engine::Question;
use crate::outcome::{Failure, FailureKind, Judgement};
use crate::scenario::{CheckFrom, EventKind, Expectation};
use crate::timeline::Closing;

/// How an expectation came out.
pub(super) struct Decision {
    /// What met it in short, or why nothing did.
    pub(super) result: Result<String, Failure>,
    /// Where the next expectation's search begins.
    pub(super) end: Cursor,
    /// When this was certain, had no engine needed time.
    pub(super) known: Duration,
    pub(super) claims: Vec<Item>,
    pub(super) judgements: Vec<Judgement>,
}

impl Decision {
    fn at(at: Duration, reading: &Reading<'_>, result: Result<String, Failure>) -> Self {
        let end = Cursor::at(reading.scope.timeline, at);
        Self { result, end, known: at, claims: Vec::new(), judgements: Vec::new() }
    }
}

/// An expectation, and the part of the timeline in which it is looked for.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub(super) expectation: &'a Expectation,
    /// The event that results name.
    pub(super) event: EventKind,
    pub(super) from: Cursor,
    pub(super) budget: Duration,
    pub(super) deadline: Duration,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        expectation: &'a Expectation,
        previous: Cursor,
        reading: &Reading<'_>,
    ) -> Self {
        let from = match expectation.check_from {
            CheckFrom::Previous => previous,
            CheckFrom::TurnStart => reading.window.start,
        };
        let budget = expectation.within.unwrap_or(reading.scope.rules.default_timeout);
        let event = reading.scope.rules.resolve(expectation.event);
        Self { expectation, event, from, budget, deadline: reading.window.anchor + budget }
    }

    pub(super) fn failure(&self, kind: FailureKind, reason: impl Into<String>) -> Failure {
        Failure::new(kind, self.event.name(), reason)
    }

    /// The failure of a search that the bot's going has ended.
    pub(super) fn cut_short(&self, closing: &Closing) -> Failure {
        let reason = format!("{closing} before '{}' was decided", self.expectation.event);
        self.failure(FailureKind::of_closing(closing), reason)
    }

    /// The failure of a search that has lapsed, with `otherwise` for one that ran out of time.
    fn lapsed(&self, lapse: &Lapse, otherwise: impl FnOnce() -> Failure) -> Failure {
        lapse.closing.as_ref().map_or_else(otherwise, |closing| self.cut_short(closing))
    }
}

pub(super) enum Check {
    Absent(absent::Absent),
    Calls(calls::Calls),
    Content(Box<content::Content>),
}

impl Check {
    pub(super) fn new(search: &Search<'_>, reading: &Reading<'_>) -> Self {
        match search.expectation.event {
            _ if search.expectation.absent => Self::Absent(absent::Absent::new(search, reading)),
            EventKind::FunctionCall | EventKind::FunctionCallStopped => {
                Self::Calls(calls::Calls::new(search, reading))
            }
            _ => Self::Content(Box::new(content::Content::new(search, reading))),
        }
    }

    pub(super) fn poll(&mut self, search: &Search<'_>, reading: Reading<'_>) -> Pending<Decision> {
        match self {
            Self::Absent(check) => check.poll(search, reading),
            Self::Calls(check) => check.poll(search, reading),
            Self::Content(check) => check.poll(search, reading),
        }
    }
}

fn judgement(question: Question, reading: &Reading<'_>) -> Pending<Judgement> {
    let verdict = reading.scope.verdict(&question)?.clone();
    Ok(Judgement { question, verdict, reason: None })
}
