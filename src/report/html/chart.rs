//! The arithmetic that charts share. A place is a percentage of its axis.

use serde::Serialize;

use crate::bench::Statistic;
use crate::report::bench::round_width;

#[derive(Serialize)]
pub(super) struct Tick {
    pub(super) place: f64,
    pub(super) value: f64,
}

/// Where `value` lies on an axis from 0 to `length`.
pub(super) fn place(value: f64, length: f64) -> f64 {
    let share = if length > 0.0 { (value / length).clamp(0.0, 1.0) } else { 0.0 };
    (share * 100_000.0).round() / 1000.0
}

/// Round values from 0 up to `length`, at most `most` steps apart in all.
pub(super) fn ticks(length: f64, most: usize) -> Vec<Tick> {
    let step = round_width(length / most as f64);
    let values = (0..=most).map(|count| count as f64 * step).filter(|&value| value <= length);
    values.map(|value| Tick { place: place(value, length), value }).collect()
}

/// The median and the 95th percentile, by the ranks that a benchmark uses.
#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct Percentiles {
    pub(super) count: usize,
    pub(super) p50: f64,
    pub(super) p95: f64,
}

impl Percentiles {
    pub(super) fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        let count = values.len();
        let get = |statistic: Statistic| Some(values[statistic.rank(count).checked_sub(1)?]);
        Some(Self { count, p50: get(Statistic::P50)?, p95: get(Statistic::P95)? })
    }
}
