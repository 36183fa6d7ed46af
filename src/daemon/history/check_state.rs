//! Where a check stands now. Its pages and its metrics both show this one value.

use jiff::{SignedDuration, Timestamp};

use crate::report::metrics::{Metrics, Standing};

/// How many of a check's latest results show how often it runs.
pub(super) const RESULTS_FOR_INTERVAL: u32 = 10;
/// As in the example alert on a silent check.
const LEAST_SILENCE: SignedDuration = SignedDuration::from_hours(1);

pub(in crate::daemon) struct CheckState {
    pub(in crate::daemon) name: String,
    pub(in crate::daemon) metrics: Metrics,
    pub(in crate::daemon) standing: Standing,
    /// Whether the check has been silent for over twice its longest recent interval.
    pub(in crate::daemon) is_overdue: bool,
}

impl CheckState {
    /// `end_times` are those of the check's latest plans, the latest first.
    pub(super) fn new(
        name: String,
        metrics: Metrics,
        end_times: &[Timestamp],
        now: Timestamp,
    ) -> Self {
        let standing = metrics.standing(&name);
        let intervals = end_times.windows(2).map(|pair| pair[0].duration_since(pair[1]));
        let allowed = intervals.map(|it| it.saturating_mul(2)).fold(LEAST_SILENCE, Ord::max);
        let is_overdue = now.duration_since(standing.last_run) > allowed;
        Self { name, metrics, standing, is_overdue }
    }
}
