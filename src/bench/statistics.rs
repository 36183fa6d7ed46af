//! Percentiles, and how sure they are.
//!
//! The turns of one call are alike, so intervals come from resampling whole calls. A wait that
//! never ended is infinitely long: it is counted, and can only raise a percentile.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// With fewer calls on either side, chance alone parts two runs more than once in a hundred times.
pub(crate) const FEWEST_CALLS: usize = 5;
const RESAMPLES: usize = 2000;
/// What an interval leaves out on each side: it holds 95% for a figure, and 99% for a change,
/// since a comparison tests several.
const FIGURE_TAIL: f64 = 0.025;
const CHANGE_TAIL: f64 = 0.005;

/// The lower end, then the upper.
pub(crate) type Interval = [f64; 2];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Statistic {
    P50,
    P95,
    P99,
    Max,
}

impl Statistic {
    pub(crate) const ALL: [Self; 4] = [Self::P50, Self::P95, Self::P99, Self::Max];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::P50 => "p50",
            Self::P95 => "p95",
            Self::P99 => "p99",
            Self::Max => "max",
        }
    }

    /// The statistic's place, from 1, among `count` values in order: always a measured value.
    pub(crate) fn rank(self, count: usize) -> usize {
        let percent = match self {
            Self::P50 => 50,
            Self::P95 => 95,
            Self::P99 => 99,
            Self::Max => 100,
        };
        (count * percent).div_ceil(100)
    }
}

/// The values of one series, each with its call.
pub(crate) struct Sample {
    /// In rising order.
    values: Vec<(f64, usize)>,
    /// How many values each call gave. A call that gave none is left out.
    sizes: Vec<usize>,
}

/// A sample in short.
pub(crate) struct Distribution {
    pub(crate) count: usize,
    pub(crate) unanswered: usize,
    pub(crate) figures: [(Statistic, Option<f64>, Option<Interval>); 4],
}

impl Sample {
    pub(crate) fn new(calls: impl IntoIterator<Item = Vec<f64>>) -> Self {
        let (mut values, mut sizes) = (Vec::new(), Vec::new());
        for call in calls.into_iter().filter(|call| !call.is_empty()) {
            values.extend(call.iter().map(|&value| (value, sizes.len())));
            sizes.push(call.len());
        }
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { values, sizes }
    }

    pub(super) fn calls(&self) -> usize {
        self.sizes.len()
    }

    /// In rising order.
    pub(crate) fn values(&self) -> impl Iterator<Item = f64> {
        self.values.iter().map(|value| value.0)
    }

    pub(crate) fn get(&self, statistic: Statistic) -> Option<f64> {
        self.values().nth(statistic.rank(self.values.len()).checked_sub(1)?)
    }

    pub(crate) fn distribution(&self) -> Distribution {
        let count = self.values.len();
        let figures = Statistic::ALL.map(|statistic| {
            // Resampling knows nothing of what lies past the largest value.
            let is_bounded = self.calls() >= FEWEST_CALLS && statistic.rank(count) < count;
            let range = is_bounded.then(|| interval(self.resampled(statistic, 0), FIGURE_TAIL));
            (statistic, self.get(statistic), range)
        });
        let unanswered = self.values().filter(|value| value.is_infinite()).count();
        Distribution { count, unanswered, figures }
    }

    /// How far `statistic` has risen since `before`, unless either has too few calls to say.
    pub(crate) fn rise_from(&self, before: &Self, statistic: Statistic) -> Option<(f64, Interval)> {
        if self.calls().min(before.calls()) < FEWEST_CALLS {
            return None;
        }
        let rise = |now: f64, before: f64| if now == before { 0.0 } else { now - before };
        let pairs = self.resampled(statistic, 0).into_iter().zip(before.resampled(statistic, 1));
        let rises = pairs.map(|(now, before)| rise(now, before)).collect();
        Some((rise(self.get(statistic)?, before.get(statistic)?), interval(rises, CHANGE_TAIL)))
    }

    /// `statistic` of each resample. The seed makes the same figures give the same verdict.
    fn resampled(&self, statistic: Statistic, seed: u64) -> Vec<f64> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let resample = |_| {
            let (mut draws, mut count) = (vec![0; self.calls()], 0);
            for _ in 0..self.calls() {
                let call = random.random_range(..self.calls());
                draws[call] += 1;
                count += self.sizes[call];
            }
            let (rank, mut passed) = (statistic.rank(count), 0);
            self.values.iter().find_map(|&(value, call)| {
                passed += draws[call];
                (passed >= rank).then_some(value)
            })
        };
        (0..RESAMPLES).filter_map(resample).collect()
    }
}

fn interval(mut values: Vec<f64>, tail: f64) -> Interval {
    values.sort_by(f64::total_cmp);
    let left_out = (values.len() as f64 * tail) as usize;
    [values[left_out], values[values.len() - 1 - left_out]]
}
