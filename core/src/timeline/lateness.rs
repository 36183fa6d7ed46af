//! How late the microphone's frames left.

use std::collections::BTreeMap;
use std::time::Duration;

const STEP: Duration = Duration::from_micros(10);
/// A frame that is no later than this is on time.
const ON_TIME: Duration = Duration::from_millis(1);

#[derive(Debug, Default)]
pub struct Lateness {
    /// Frames by their lateness in whole steps, rounded up.
    counts: BTreeMap<u32, u64>,
    /// When each frame that was not on time left, and how late, in order.
    slips: Vec<(Duration, Duration)>,
    longest_slip: Duration,
}

impl Lateness {
    /// The length of one of the microphone's frames.
    pub const FRAME: Duration = Duration::from_millis(20);
    /// The error that is too small to show beside a figure.
    pub const NEGLIGIBLE: Duration = Duration::from_millis(5);
    /// The error that a figure of a trusted call may have: about a frame, which is as finely as a
    /// bot hears. A hold-up of 50 ms always makes some frame later than this.
    pub const TOLERATED: Duration = Duration::from_millis(25);

    pub(super) fn note(&mut self, at: Duration, late: Duration) {
        *self.counts.entry(late.as_nanos().div_ceil(STEP.as_nanos()) as u32).or_default() += 1;
        if late > ON_TIME {
            self.slips.push((at, late));
            self.longest_slip = self.longest_slip.max(late);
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

    /// How late a stamp `at` this time may be. A hold-up can begin a frame before one is due.
    pub fn delay_of_stamp(&self, at: Duration) -> Duration {
        let slip = self.worst_slip(at, at).filter(|&slip| slip > Self::NEGLIGIBLE);
        slip.map_or(Duration::ZERO, |slip| slip + Self::FRAME)
    }

    /// The worst lateness that overlapped `from` to `until`.
    pub fn worst_slip(&self, from: Duration, until: Duration) -> Option<Duration> {
        // What came during a hold-up is stamped just after its late frame.
        let later = &self.slips[self.slips.partition_point(|(at, _)| *at + ON_TIME < from)..];
        let near = later.iter().take_while(|(at, _)| at.saturating_sub(self.longest_slip) <= until);
        near.filter(|(at, late)| at.saturating_sub(*late) <= until).map(|slip| slip.1).max()
    }
}
