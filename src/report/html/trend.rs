//! Checks over time: all of them at a glance, and one in full.

use serde::Serialize;

use super::chart::{self, Percentiles, Tick};
use super::{Check, Link, TrendPoint, page};
use crate::suite::{Conclusion, Tally};

const POINTS_IN_INDEX: usize = 40;
const POINTS_IN_TREND: usize = 500;
/// Leaves room above the slowest point.
const HEADROOM: f64 = 1.15;

#[derive(Serialize)]
struct CheckView<'a> {
    name: &'a str,
    href: &'a str,
    /// The oldest first.
    points: Vec<Point<'a>>,
    older: usize,
    passed: usize,
    last_pass: Option<String>,
    latency: Option<Percentiles>,
    /// Milliseconds, from the bottom of the chart.
    levels: Vec<Tick>,
}

#[derive(Serialize)]
struct Point<'a> {
    href: &'a str,
    at: String,
    conclusion: Conclusion,
    tally: Tally,
    latency: Option<Percentiles>,
    x: f64,
    /// Of p50 and p95, from the top of the chart.
    y: Option<[f64; 2]>,
}

/// Every check with its latest results; those that are not passing come first.
pub(crate) fn index_page(checks: &[Check]) -> String {
    #[derive(Serialize)]
    struct View<'a> {
        checks: Vec<CheckView<'a>>,
        troubled: usize,
    }
    let is_well = |check: &CheckView| {
        check.points.last().is_none_or(|point| point.conclusion == Conclusion::Passed)
    };
    let mut checks = Vec::from_iter(checks.iter().map(|it| CheckView::new(it, POINTS_IN_INDEX)));
    checks.sort_by_key(|check| (is_well(check), check.name));
    let troubled = checks.iter().filter(|check| !is_well(check)).count();
    page::render("index.html", &View { checks, troubled })
}

/// One check's results and latency over time, each linked to its report.
pub(crate) fn trend_page(check: &Check, links: &[Link]) -> String {
    #[derive(Serialize)]
    struct View<'a> {
        check: CheckView<'a>,
        links: &'a [Link],
    }
    page::render("trend.html", &View { check: CheckView::new(check, POINTS_IN_TREND), links })
}

impl<'a> CheckView<'a> {
    fn new(check: &'a Check, most: usize) -> Self {
        let mut all = Vec::from_iter(&check.points);
        all.sort_by_key(|point| point.at);
        let has_passed = |point: &&&TrendPoint| point.conclusion == Conclusion::Passed;
        let (older, shown) = all.split_at(all.len().saturating_sub(most));
        let latencies = |point: &TrendPoint| Percentiles::of(point.latencies_ms.iter().copied());
        let slowest = shown.iter().filter_map(|it| Some(latencies(it)?.p95)).fold(0.0, f64::max);
        let top = slowest * HEADROOM;
        let point = |point: &&'a TrendPoint| {
            let since_first = |it: &TrendPoint| it.at.duration_since(shown[0].at).as_secs_f64();
            let period = since_first(shown[shown.len() - 1]);
            let latency = latencies(point);
            Point {
                href: &point.href,
                at: page::date(point.at),
                conclusion: point.conclusion,
                tally: point.tally,
                latency,
                x: if period > 0.0 { chart::place(since_first(point), period) } else { 50.0 },
                y: latency.map(|it| [it.p50, it.p95].map(|ms| chart::place(top - ms, top))),
            }
        };
        Self {
            name: &check.name,
            href: &check.href,
            points: shown.iter().map(point).collect(),
            older: older.len(),
            passed: shown.iter().filter(has_passed).count(),
            last_pass: all.iter().rfind(has_passed).map(|point| page::date(point.at)),
            latency: Percentiles::of(shown.iter().flat_map(|it| it.latencies_ms.iter().copied())),
            levels: chart::ticks(top, 5),
        }
    }
}
