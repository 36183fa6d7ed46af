//! Holds a benchmark against absolute limits, and against an earlier one.
//!
//! A gate fails only if it would with all our own lateness taken out of the figures, and passes
//! only if it would with none. Between the two it is undecided.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use super::{FEWEST_CALLS, Interval, Measurements, Sample, Series, Statistic};
use crate::store::bench::{CallFigures, Settings};
use crate::suite::Conclusion;

/// Higher percentiles rest on too few turns.
const COMPARED: [Statistic; 2] = [Statistic::P50, Statistic::P95];

/// The most that a figure may be, written `voice_to_voice_ms.p95=1200`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Limit {
    pub(crate) series: Series,
    pub(crate) statistic: Statistic,
    pub(crate) most_ms: f64,
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase();
        let parts = text.split_once('=').and_then(|(figure, most)| {
            let (series, statistic) = figure.trim().rsplit_once('.')?;
            let statistic = Statistic::ALL.into_iter().find(|one| one.name() == statistic)?;
            Some((series, statistic, amount(most, "ms")?))
        });
        let (series, statistic, most_ms) = parts.ok_or(
            "write a measure, one of p50, p95, p99 and max, and milliseconds, \
             such as voice_to_voice_ms.p95=1200",
        )?;
        Ok(Self { series: series.parse()?, statistic, most_ms })
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}={}", self.series, self.statistic.name(), self.most_ms)
    }
}

/// The rise that is no regression, however sure: `25ms` or `5%`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Tolerance {
    Milliseconds(f64),
    Percent(f64),
}

impl Tolerance {
    /// In milliseconds, above a figure that was `before`.
    pub(crate) fn of(self, before: f64) -> f64 {
        match self {
            Self::Milliseconds(ms) => ms,
            Self::Percent(percent) => before * percent / 100.0,
        }
    }
}

impl FromStr for Tolerance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_lowercase();
        let tolerance = match text.trim().ends_with('%') {
            true => amount(&text, "%").map(Self::Percent),
            // Some would mean a share by this, and some a time.
            false if text.trim().parse().is_ok_and(|bare: f64| 0.0 < bare && bare < 1.0) => None,
            false => amount(&text, "ms").map(Self::Milliseconds),
        };
        tolerance.ok_or("write milliseconds, such as 25ms, or a percentage, such as 5%")
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Milliseconds(ms) => write!(f, "{ms} ms"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

fn amount(text: &str, unit: &str) -> Option<f64> {
    let number = text.trim().strip_suffix(unit).unwrap_or(text).trim();
    number.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
}

/// Each setting that differs, in words.
pub(crate) fn differences(before: &Settings, now: &Settings) -> Vec<String> {
    let names: BTreeSet<_> = before.keys().chain(now.keys()).collect();
    let differing = names.into_iter().filter(|&name| before.get(name) != now.get(name));
    let describe = |name: &String| {
        let [before, now] =
            [before, now].map(|it| it.get(name).map_or("none".into(), ToString::to_string));
        format!("{name} was {before} and is {now}")
    };
    differing.map(describe).collect()
}

/// What a benchmark must keep within.
pub(crate) struct Gates {
    pub(crate) limits: Vec<Limit>,
    pub(crate) baseline: Option<Vec<CallFigures>>,
    pub(crate) tolerance: Tolerance,
}

/// One figure beside the baseline's.
pub(crate) struct Change {
    pub(crate) series: Series,
    pub(crate) statistic: Statistic,
    pub(crate) before: f64,
    pub(crate) now: f64,
    pub(crate) rise: f64,
    pub(crate) interval: Interval,
    /// `Failed` is a regression.
    pub(crate) conclusion: Conclusion,
}

pub(crate) struct GateResults {
    pub(crate) conclusion: Conclusion,
    /// Each limit, with the figure if there is one.
    pub(crate) limits: Vec<(Limit, Option<f64>, Conclusion)>,
    pub(crate) changes: Vec<Change>,
    /// What the baseline has enough calls of, and this run has not.
    pub(crate) lost: Vec<Series>,
}

impl GateResults {
    pub(crate) fn regressed(&self) -> bool {
        self.changes.iter().any(|change| change.conclusion == Conclusion::Failed)
    }
}

impl Gates {
    pub(crate) fn judge(&self, measurements: &Measurements) -> GateResults {
        let calls = &measurements.calls;
        let limits = Vec::from_iter(self.limits.iter().map(|&limit| hold(limit, calls)));
        let (mut changes, mut lost) = (Vec::new(), Vec::new());
        if let Some(baseline) = &self.baseline {
            for series in Series::all() {
                changes.extend(
                    COMPARED.iter().filter_map(|&one| self.compare(series, one, baseline, calls)),
                );
                let has_enough = |calls| series.sample(calls).calls() >= FEWEST_CALLS;
                if !series.is_stage() && has_enough(baseline) && !has_enough(calls) {
                    lost.push(series);
                }
            }
        }
        let is_uncompared = !lost.is_empty() || (self.baseline.is_some() && changes.is_empty());
        let is_mute = matches!(measurements.answered_turns(), (0, 1..));
        let conclusion = (limits.iter().map(|limit| limit.2))
            .chain(changes.iter().map(|change| change.conclusion))
            .chain(measurements.summary.as_ref().map(|summary| summary.conclusion))
            .chain(is_uncompared.then_some(Conclusion::Undecided))
            .chain(is_mute.then_some(Conclusion::Failed))
            .fold(Conclusion::Passed, Conclusion::max);
        GateResults { conclusion, limits, changes, lost }
    }

    fn compare(
        &self,
        series: Series,
        statistic: Statistic,
        baseline: &[CallFigures],
        calls: &[CallFigures],
    ) -> Option<Change> {
        let (before, now) = (series.sample(baseline), series.sample(calls));
        let (rise, interval) = now.rise_from(&before, statistic)?;
        let tolerated = self.tolerance.of(before.get(statistic)?);
        let regresses = |now: &Sample, before: &Sample| {
            !series.is_stage()
                && (now.rise_from(before, statistic))
                    .is_some_and(|(rise, [least, _])| least > 0.0 && rise > tolerated)
        };
        let conclusion = between(
            regresses(&series.lowest_sample(calls), &before),
            regresses(&now, &series.lowest_sample(baseline)),
        );
        let (before, now) = (before.get(statistic)?, now.get(statistic)?);
        Some(Change { series, statistic, before, now, rise, interval, conclusion })
    }
}

/// A limit on a figure that was never taken fails, as a budget does.
fn hold(limit: Limit, calls: &[CallFigures]) -> (Limit, Option<f64>, Conclusion) {
    let Limit { series, statistic, most_ms } = limit;
    let is_over = |figure: Option<f64>| figure.is_none_or(|figure| figure > most_ms);
    let figure = series.sample(calls).get(statistic);
    let lowest = series.lowest_sample(calls).get(statistic);
    (limit, figure, between(is_over(lowest) && !calls.is_empty(), is_over(figure)))
}

fn between(fails_at_best: bool, fails_at_worst: bool) -> Conclusion {
    match (fails_at_best, fails_at_worst) {
        (true, _) => Conclusion::Failed,
        (false, true) => Conclusion::Undecided,
        (false, false) => Conclusion::Passed,
    }
}
