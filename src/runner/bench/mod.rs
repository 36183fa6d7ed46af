//! Benchmarks: one scenario many times over, and what its milliseconds come to.
//!
//! A [`Workload`] makes the plan, a [`Harvest`] gathers the figures from the run's events, and
//! [`Gates`] hold them against limits and a baseline.

mod gates;
mod harvest;
mod self_test;
mod series;
mod statistics;
#[cfg(test)]
mod tests;
mod workload;

pub(crate) use gates::{Change, FEWEST_CALLS, Gates, Limit, Tolerance, Verdict, differences};
pub(crate) use harvest::Harvest;
pub(crate) use self_test::{SelfTest, self_test};
pub(crate) use series::Series;
pub(crate) use statistics::{Distribution, Interval, Sample, Statistic};
pub(crate) use workload::{Load, Workload};
