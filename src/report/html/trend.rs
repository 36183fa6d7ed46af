//! Checks over time: all of them at a glance, and one in full.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::chart::{self, Percentiles, Tick};
use super::{Link, page};
use crate::outcome::Status;
use crate::report::metrics::Standing;
use crate::suite::{Conclusion, Tally};

/// Leaves room above the slowest point.
const HEADROOM: f64 = 1.15;

/// A plan that is run again and again under one name.
#[derive(Debug, Clone)]
pub(crate) struct Check {
    pub(crate) name: String,
    /// The address of the check's trend page.
    pub(crate) href: String,
    /// This, and not the last point, says whether the check passes: points may have been pruned.
    pub(crate) standing: Standing,
    pub(crate) is_overdue: bool,
    /// In any order.
    pub(crate) points: Vec<TrendPoint>,
}

/// One time that a check ran.
#[derive(Debug, Clone)]
pub(crate) struct TrendPoint {
    /// The address of the plan's report.
    pub(crate) href: String,
    pub(crate) ended_at: Timestamp,
    pub(crate) conclusion: Conclusion,
    pub(crate) tally: Tally,
    /// `None` for typed calls.
    pub(crate) latency: Option<TrendLatency>,
    pub(crate) runs: Vec<RunLink>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct RunLink {
    pub(crate) href: String,
    pub(crate) scenario: String,
    pub(crate) status: Status,
}

/// A plan's `voice_to_voice_ms`. In a bench, a percentile that fell on an unanswered turn is `None`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct TrendLatency {
    pub(crate) count: usize,
    pub(crate) p50: Option<f64>,
    pub(crate) p95: Option<f64>,
}

impl TrendLatency {
    /// The percentiles that a report of these turns shows.
    pub(crate) fn of(turns_ms: &[f64]) -> Option<Self> {
        let Percentiles { count, p50, p95 } = Percentiles::of(turns_ms.iter().copied())?;
        Some(Self { count, p50: Some(p50), p95: Some(p95) })
    }
}

#[derive(Serialize)]
struct CheckView<'a> {
    name: &'a str,
    href: &'a str,
    is_up: bool,
    is_overdue: bool,
    last_run: String,
    last_pass: Option<String>,
    /// The result that the check stands on, if the history still has it.
    latest: Option<PointView<'a>>,
    /// The oldest first.
    points: Vec<PointView<'a>>,
    passed: usize,
    /// Milliseconds, from the bottom of the chart.
    levels: Vec<Tick>,
}

#[derive(Serialize)]
struct PointView<'a> {
    href: &'a str,
    at: String,
    conclusion: Conclusion,
    tally: Tally,
    latency: Option<TrendLatency>,
    runs: &'a [RunLink],
    x: f64,
    /// The places of p50 and p95, from the top of the chart. An endless wait is at the very top.
    y: Option<[f64; 2]>,
}

/// Every check with its latest results; those that are not passing come first. `problem` is what
/// keeps the daemon from working, if anything does.
pub(crate) fn index_page(checks: &[Check], problem: Option<&str>) -> String {
    #[derive(Serialize)]
    struct View<'a> {
        checks: Vec<CheckView<'a>>,
        down: usize,
        /// Checks that last passed, but too long ago to count.
        overdue: usize,
        problem: Option<&'a str>,
    }
    let mut checks = Vec::from_iter(checks.iter().map(CheckView::new));
    checks.sort_by_key(|check| (check.is_up, !check.is_overdue, check.name));
    let down = checks.iter().filter(|check| !check.is_up).count();
    let overdue = checks.iter().filter(|check| check.is_up && check.is_overdue).count();
    page::render("index.html", &View { checks, down, overdue, problem })
}

/// One check's results and latency over time, each linked to its report and its runs.
pub(crate) fn trend_page(check: &Check, links: &[Link]) -> String {
    #[derive(Serialize)]
    struct View<'a> {
        check: CheckView<'a>,
        links: &'a [Link],
    }
    page::render("trend.html", &View { check: CheckView::new(check), links })
}

impl<'a> CheckView<'a> {
    fn new(check: &'a Check) -> Self {
        let Standing { is_up, last_run, last_success } = check.standing;
        let mut points = Vec::from_iter(&check.points);
        points.sort_by_key(|point| point.ended_at);
        let figures = points.iter().filter_map(|it| it.latency).flat_map(|it| [it.p50, it.p95]);
        let top = figures.flatten().fold(0.0, f64::max) * HEADROOM;
        let since_first =
            |point: &TrendPoint| point.ended_at.duration_since(points[0].ended_at).as_secs_f64();
        let period = points.last().map_or(0.0, |last| since_first(last));
        let height = |ms: Option<f64>| ms.map_or(0.0, |ms| chart::place(top - ms, top));
        let view = |point: &'a TrendPoint| PointView {
            href: &point.href,
            at: page::date(point.ended_at),
            conclusion: point.conclusion,
            tally: point.tally,
            latency: point.latency,
            runs: &point.runs,
            x: if period > 0.0 { chart::place(since_first(point), period) } else { 50.0 },
            y: point.latency.map(|it| [it.p50, it.p95].map(height)),
        };
        let has_passed = |point: &TrendPoint| point.conclusion == Conclusion::Passed;
        let latest = points.iter().find(|it| it.ended_at == last_run && has_passed(it) == is_up);
        Self {
            name: &check.name,
            href: &check.href,
            is_up,
            is_overdue: check.is_overdue,
            last_run: page::date(last_run),
            last_pass: last_success.map(page::date),
            latest: latest.copied().map(view),
            points: points.iter().copied().map(view).collect(),
            passed: points.iter().filter(|point| has_passed(point)).count(),
            levels: chart::ticks(top, 5),
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;
    use crate::suite::Conclusion::{Failed, Passed};

    const HOSTILE: &str = "</script><img onerror=x>\"'";

    /// One that ran each hour, from 01:00.
    fn check(name: &str, conclusions: &[Conclusion]) -> Check {
        let point = |(hour, &conclusion): (i32, _)| TrendPoint {
            href: format!("plan-{hour}"),
            ended_at: Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hour.into()),
            conclusion,
            tally: Tally::default(),
            latency: TrendLatency::of(&[900.0, 100.0, 500.0].map(|ms| ms + f64::from(hour))),
            runs: Vec::new(),
        };
        let mut points = Vec::from_iter((1..).zip(conclusions).map(point));
        points.reverse();
        let standing = Standing {
            is_up: points[0].conclusion == Passed,
            last_run: points[0].ended_at,
            last_success: points.iter().find(|it| it.conclusion == Passed).map(|it| it.ended_at),
        };
        Check { name: name.into(), href: "trend".into(), standing, is_overdue: false, points }
    }

    #[track_caller]
    fn assert_in_order(page: &str, parts: &[&str]) {
        let mut rest = page.split_once("<main>").unwrap().1;
        for part in parts {
            rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in {rest}")).1;
        }
    }

    #[test]
    fn the_index_leads_with_the_checks_that_are_down_and_then_those_overdue() {
        let checks = [
            check("a-mended", &[Failed, Passed]),
            Check { is_overdue: true, ..check("b-stopped", &[Passed]) },
            check("c-broken", &[Passed, Failed]),
            Check { points: Vec::new(), ..check("d-pruned", &[Failed]) },
        ];
        let top = ["2 of 4 checks not passing, and 1 overdue", "c-broken", "1970-01-01 01:00"];
        let rest = ["not passing", "d-pruned", "never passed", "overdue", "b-stopped", "a-mended"];
        assert_in_order(&index_page(&checks, None), &[&top[..], &rest].concat());
        assert_in_order(&index_page(&checks[..1], None), &["sign passed", "1 check passing"]);
        let stopped = ["sign undecided", "1 of 2 checks overdue"];
        assert_in_order(&index_page(&checks[..2], None), &stopped);
        assert_in_order(&index_page(&[], None), &["No check has run yet"]);
    }

    #[test]
    fn a_trend_lists_its_results_with_their_latency_the_latest_first() {
        let page = trend_page(&check("hourly", &[Failed, Passed, Passed]), &[]);
        let top = ["2 of 3", "latest p50", "503&nbsp;ms", "<table"];
        let rows = ["plan-3", "503&nbsp;ms", "903&nbsp;ms", "plan-2", "502&nbsp;ms"];
        assert_in_order(&page, &[top.as_slice(), &rows].concat());
    }

    #[test]
    fn names_and_links_stay_text() {
        let mut check = Check { href: HOSTILE.into(), ..check(HOSTILE, &[Failed]) };
        check.points[0].href = HOSTILE.into();
        let run =
            RunLink { href: HOSTILE.into(), scenario: HOSTILE.into(), status: Status::Failed };
        check.points[0].runs.push(run);
        let link = Link { text: HOSTILE.into(), href: HOSTILE.into() };
        for page in [trend_page(&check, &[link]), index_page(&[check], Some(HOSTILE))] {
            assert!(
                page.contains("&lt;img onerror=x&gt;&quot;") && !page.contains("<img"),
                "{page}"
            );
        }
    }
}
