//! One expectation in its place in the order, from when its search begins until it is decided.

mod absent;
mod calls;
mod content;
mod marker;
mod metrics;
mod search;

pub(super) use search::{Decision, Search};

use super::reader::TurnView;
use crate::assess::scope::Pending;
use crate::scenario::EventKind;

pub(super) enum Check<'a> {
    /// An `absent` tool call or transfer takes no place in the order: it covers the whole turn.
    Unordered,
    Absent(absent::Absent),
    Calls(calls::Calls<'a>),
    Content(Box<content::Content<'a>>),
}

impl<'a> Check<'a> {
    pub(super) fn new(search: &Search<'a>, view: &TurnView<'_>) -> Self {
        match search.expectation.event {
            _ if search.expectation.forbids_actions() => Self::Unordered,
            _ if search.expectation.absent => Self::Absent(absent::Absent::new(search, view)),
            EventKind::FunctionCall | EventKind::FunctionCallStopped => {
                Self::Calls(calls::Calls::new(search, view))
            }
            _ => Self::Content(Box::new(content::Content::new(search, view))),
        }
    }

    pub(super) fn poll(&mut self, search: &Search<'_>, view: TurnView<'_>) -> Pending<Decision> {
        match self {
            Self::Unordered => {
                let what = if search.event == EventKind::Transfer { "transfer" } else { "call" };
                let held = Decision::at(search.from.at, &view, Ok(format!("no forbidden {what}")));
                Ok(Decision { end: search.from, ..held })
            }
            Self::Absent(check) => check.poll(search, view),
            Self::Calls(check) => check.poll(search, view),
            Self::Content(check) => check.poll(search, view),
        }
    }
}
