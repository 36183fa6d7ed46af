//! How late the microphone's frames left, in memory that does not grow with the call.

use std::collections::BTreeMap;
use std::time::Duration;

const STEP: Duration = Duration::from_micros(10);

#[derive(Debug, Default)]
pub struct Lateness {
    /// Frames by their lateness in whole steps, rounded up.
    counts: BTreeMap<u32, u64>,
    /// When each frame that was later than [`Self::TOLERATED`] left, and how late.
    slips: Vec<(Duration, Duration)>,
}

impl Lateness {
    /// The error that a trusted figure may have.
    pub const TOLERATED: Duration = Duration::from_millis(5);

    pub(super) fn note(&mut self, at: Duration, late: Duration) {
        *self.counts.entry(late.as_nanos().div_ceil(STEP.as_nanos()) as u32).or_default() += 1;
        if late > Self::TOLERATED {
            self.slips.push((at, late));
        }
    }

    /// The lateness that `share` of the frames kept within; `None` without a microphone.
    pub fn percentile(&self, share: f64) -> Option<Duration> {
        let rank = (self.counts.values().sum::<u64>() as f64 * share).ceil() as u64;
        let mut seen = 0;
        self.counts.iter().find_map(|(&steps, &count)| {
            seen += count;
            (seen >= rank).then(|| STEP * steps)
        })
    }

    /// The worst lateness past the tolerated that overlapped `from` to `until`.
    pub fn worst_slip(&self, from: Duration, until: Duration) -> Option<Duration> {
        let overlapping =
            |&&(at, late): &&_| at >= from && Duration::saturating_sub(at, late) <= until;
        self.slips.iter().filter(overlapping).map(|slip| slip.1).max()
    }
}
