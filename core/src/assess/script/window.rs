//! The part of a timeline in which a turn's checks look.

use std::collections::HashSet;
use std::time::Duration;

use crate::timeline::{Sent, Timeline};

/// Where a turn begins.
#[derive(Debug, Clone)]
pub(super) struct Window {
    /// Where the turn's deadlines count from.
    pub(super) anchor: Duration,
    /// Where the turn's events begin.
    pub(super) start: Cursor,
    /// The turn's input, if it had any.
    pub(super) sent: Option<Sent>,
}

impl Window {
    /// `time`, or the end of the caller's speech if that is later.
    pub(super) fn after_caller(&self, time: Duration) -> Duration {
        self.sent.as_ref().map_or(time, |sent| sent.end().max(time))
    }
}

/// A place on the timeline.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Cursor {
    pub(super) at: Duration,
    /// The first event after the place, which `at` cannot tell where several arrived together.
    pub(super) event: usize,
}

impl Cursor {
    pub(super) fn at(timeline: &Timeline, at: Duration) -> Self {
        Self { at, event: timeline.event_index(at) }
    }

    pub(super) fn later_of(self, other: Self) -> Self {
        Self { at: self.at.max(other.at), event: self.event.max(other.event) }
    }
}

/// An event or a stretch of speech, by its place in the timeline. Each meets one expectation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Output {
    Event(usize),
    Stretch(usize),
}

/// The output that has met an expectation.
pub(super) type Claimed = HashSet<Output>;

/// Where one turn leaves off for the next.
#[derive(Debug, Clone, Copy, Default)]
pub struct Handover {
    /// The turn's last matched event, or else its send.
    pub(super) last_match: Duration,
    /// When the turn's expectations were decided.
    pub(super) decided: Duration,
    /// The same, or the end of the caller's speech if that is later.
    pub finished: Duration,
    pub(super) cursor: Cursor,
}

impl Handover {
    pub(super) fn at(time: Duration, cursor: Cursor) -> Self {
        Self { last_match: time, decided: time, finished: time, cursor }
    }
}
