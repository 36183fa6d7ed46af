//! Benchmarks: one scenario many times over, and what its milliseconds come to.
//!
//! A [`Workload`] makes the plan, [`Measurements`] gather the figures from the run's events, and
//! [`Gates`] hold them against limits and a baseline.

mod gates;
mod measurements;
mod series;
mod shard_summary;
mod statistics;
mod sweep;
#[cfg(test)]
mod tests;
mod workload;

pub(crate) use gates::{Change, GateResults, Gates, Limit, Tolerance, differences};
pub(crate) use measurements::Measurements;
pub(crate) use series::Series;
pub(crate) use shard_summary::ShardSummary;
pub(crate) use statistics::{Distribution, FEWEST_CALLS, Interval, Sample, Statistic};
pub(crate) use sweep::{Step, Sweep};
pub(crate) use workload::{Load, Workload};
