//! When voxcheck's own process stood still, as under SIGSTOP or in a frozen virtual machine.

use std::time::Duration;

/// How long after a pause the messages that came during it are still being read.
const CATCH_UP: Duration = Duration::from_millis(100);

/// Each pause's end and length, in order.
#[derive(Debug, Default)]
pub struct Pauses(Vec<(Duration, Duration)>);

impl Pauses {
    pub(super) fn note(&mut self, end: Duration, length: Duration) {
        self.0.push((end, length));
    }

    /// From when on the timeline holds all that came during the latest pause.
    pub fn caught_up(&self) -> Duration {
        self.0.last().map_or(Duration::ZERO, |(end, _)| *end + CATCH_UP)
    }

    /// The longest pause that could have moved a stamp from `from` to `until`.
    pub fn longest(&self, from: Duration, until: Duration) -> Option<Duration> {
        let later = &self.0[self.0.partition_point(|(end, _)| *end + CATCH_UP < from)..];
        let overlapping =
            later.iter().take_while(|(end, length)| end.saturating_sub(*length) <= until);
        overlapping.map(|(_, length)| *length).max()
    }
}
