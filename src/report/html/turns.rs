//! The part of a call that each turn takes up.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use super::saved::SavedRecord;
use crate::outcome::TurnStatus;
use crate::timeline::{Sent, Timeline};

/// From one input of the caller's to the next.
///
/// A turn that only listens has no input to begin at. So it shares the period of the turn before
/// it, or, at the start of a call, has the time before the first input.
pub(super) struct TurnPeriod {
    pub(super) turns: RangeInclusive<usize>,
    pub(super) time: Range<Duration>,
    /// Whether the caller says nothing in it.
    pub(super) only_listens: bool,
}

impl TurnPeriod {
    /// The status of the first failed turn in the period, or else of its first turn.
    pub(super) fn status(&self, record: &SavedRecord) -> Option<TurnStatus> {
        let statuses = || self.turns.clone().filter_map(|index| Some(record.turn(index)?.status));
        statuses().find(|&status| status == TurnStatus::Failed).or_else(|| statuses().next())
    }
}

/// The periods of a call that lasted `length`, in order.
pub(super) fn periods(
    record: &SavedRecord,
    timeline: &Timeline,
    length: Duration,
) -> Vec<TurnPeriod> {
    let listens = |&index: &usize| only_listens(record, Some(timeline), index);
    let last_listening = |from: usize| (from..record.turn_count()).take_while(listens).last();
    let start_of = |next: Option<&Sent>| next.map_or(length, Sent::start);
    let opening = last_listening(0).map(|last| TurnPeriod {
        turns: 0..=last,
        time: Duration::ZERO..start_of(timeline.sends.first()),
        only_listens: true,
    });
    let inputs = timeline.sends.iter().map(|sent| TurnPeriod {
        turns: sent.turn..=last_listening(sent.turn.saturating_add(1)).unwrap_or(sent.turn),
        time: sent.start()..start_of(timeline.input_after(sent.turn)),
        only_listens: false,
    });
    opening.into_iter().chain(inputs).collect()
}

/// Whether the scripted turn at `index` was run, and sent the bot nothing.
pub(super) fn only_listens(
    record: &SavedRecord,
    timeline: Option<&Timeline>,
    index: usize,
) -> bool {
    // A turn that offers only an image has a send, but no `input` in the record.
    let was_sent = timeline.is_some_and(|timeline| timeline.sent(index).is_some());
    !was_sent && record.turn(index).is_some_and(|turn| turn.was_run() && turn.input.is_none())
}
