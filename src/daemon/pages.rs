//! The history as pages: all checks, one check over time, a plan's report, and one run.

use std::io;
use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::response::Html;
use jiff::Timestamp;
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::api::{Answer, ApiError};
use super::health;
use super::history::{CheckState, History, HistoryError, PlanRow, Reader};
use super::state::{Daemon, Shared};
use crate::outcome::Status;
use crate::report::PlanEnding;
use crate::report::html::{self, Check, Link, Report, RunLink, TrendPoint};
use crate::suite::Conclusion;

const PLANS_IN_INDEX: u32 = 40;
const PLANS_IN_TREND: u32 = 500;
/// The runs of a larger plan are reached through its report.
const MOST_RUNS_LINKED: usize = 24;

pub(super) async fn index(State(daemon): Shared) -> Answer<Html<String>> {
    let problem = health::problem(&daemon).await;
    let page = daemon.with_history(move |history| {
        let (states, reader) = (history.checks(Timestamp::now())?, history.reader()?);
        let checks = states.into_iter().map(|state| {
            let plans = reader.last_ended(&state.name, PLANS_IN_INDEX)?;
            Ok(check(state, plans.into_iter().filter_map(point).collect()))
        });
        let checks = checks.collect::<Result<Vec<_>, HistoryError>>()?;
        Ok(html::index_page(&checks, problem.as_deref()))
    });
    page.await.map(Html)
}

/// A check's name goes in the query, where no browser takes `..` for a step up.
#[derive(Deserialize)]
pub(super) struct TrendQuery {
    check: String,
}

pub(super) async fn trend(
    State(daemon): Shared,
    Query(query): Query<TrendQuery>,
) -> Answer<Html<String>> {
    let page = daemon.with_history(move |history| {
        let mut states = history.checks(Timestamp::now())?.into_iter();
        let Some(state) = states.find(|it| it.name == query.check) else { return Ok(None) };
        let (reader, mut points) = (history.reader()?, Vec::new());
        for plan in reader.last_ended(&state.name, PLANS_IN_TREND)? {
            let runs = run_links(&reader, &plan)?;
            points.extend(point(plan).map(|point| TrendPoint { runs, ..point }));
        }
        Ok(Some(html::trend_page(&check(state, points), &[home()])))
    });
    page.await?.map(Html).ok_or_else(|| ApiError::missing("the history has no such check"))
}

pub(super) async fn plan(State(daemon): Shared, Path(id): Path<i64>) -> Answer<Html<Vec<u8>>> {
    let page = write_report(&daemon, move |history| plan_report(history, id)).await?;
    page.ok_or_else(|| ApiError::missing("the history has no such plan, or has it no longer"))
}

pub(super) async fn run(
    State(daemon): Shared,
    Path((id, number)): Path<(i64, u32)>,
) -> Answer<Html<Vec<u8>>> {
    let page = write_report(&daemon, move |history| run_report(history, id, number)).await?;
    page.ok_or_else(|| ApiError::missing("the history has no such run, or has it no longer"))
}

/// A report with the links above its title, if the history has what was asked for.
type FoundReport = Result<Option<(Report, Vec<Link>)>, HistoryError>;

async fn write_report(
    daemon: &Arc<Daemon>,
    find: impl FnOnce(&History) -> FoundReport + Send + 'static,
) -> Answer<Option<Html<Vec<u8>>>> {
    // A report holds its calls' audio in memory, so only one is made at a time.
    static ONE_AT_A_TIME: Semaphore = Semaphore::const_new(1);
    let permit = ONE_AT_A_TIME.acquire().await;
    let written = daemon.with_history(move |history| {
        // Held by the work itself, which goes on even if its reader leaves.
        let _permit = permit;
        let Some((report, links)) = find(history)? else { return Ok(None) };
        let mut page = Vec::new();
        report.write(&links, &mut page)?;
        Ok(Some(Html(page)))
    });
    written.await
}

fn plan_report(history: &History, id: i64) -> FoundReport {
    let reader = history.reader()?;
    let Some(plan) = reader.plan(id)? else { return Ok(None) };
    let (mut report, mut stored) = (Report::default(), 0);
    reader.each_record(id, |number, line| {
        stored += 1;
        add_run(&mut report, history, id, number, &line)
    })?;
    match plan.summary.zip(reader.result(id)?) {
        None => report.add_gap("the plan has not ended yet".into()),
        Some((summary, result)) => {
            let (conclusion, total, made) =
                (summary.conclusion, summary.total, summary.runs_made());
            if stored < made {
                report.add_gap(format!(
                    "the history had room for {stored} of the plan's {made} runs; of them all, {} \
                     passed and {} failed",
                    total.passed, total.failed
                ));
            }
            // The reason is shown only where no listed run gives it.
            if let Some(reason) = summary.reason.filter(|_| total.failed + total.errors == 0) {
                report.add_gap(reason);
            }
            if let Some(bench) = result.bench {
                let added = report.add_bench(&bench.summary, &bench.calls);
                added.unwrap_or_else(|why| report.add_gap(why));
            }
            let gate = result.gate;
            report.add_ending(PlanEnding { conclusion, total, gate, ..PlanEnding::unknown() });
        }
    }
    Ok(Some((report, vec![home(), Link { href: trend_href(&plan.check), text: plan.check }])))
}

fn run_report(history: &History, id: i64, number: u32) -> FoundReport {
    let reader = history.reader()?;
    let Some((plan, (digest, line))) = reader.plan(id)?.zip(reader.run(id, number)?) else {
        return Ok(None);
    };
    let mut report = Report::default();
    add_run(&mut report, history, id, number, &line)?;
    let conclusion = match digest.status {
        Status::Passed => Conclusion::Passed,
        Status::Failed => Conclusion::Failed,
        Status::Error => Conclusion::Undecided,
        Status::Skipped => Conclusion::NothingRan,
    };
    report.add_ending(PlanEnding { conclusion, ..PlanEnding::unknown() });
    let trend = Link { href: trend_href(&plan.check), text: plan.check };
    Ok(Some((
        report,
        vec![home(), trend, Link { href: plan_href(id), text: format!("Plan {id}") }],
    )))
}

fn add_run(
    report: &mut Report,
    history: &History,
    plan: i64,
    number: u32,
    record: &str,
) -> Result<(), HistoryError> {
    let call_dir = Some(history.folder.call_dir(plan, number)).filter(|dir| dir.is_dir());
    Ok(report.add_record(record, call_dir).map_err(io::Error::other)?)
}

fn check(state: CheckState, points: Vec<TrendPoint>) -> Check {
    let CheckState { name, standing, is_overdue, .. } = state;
    Check { href: trend_href(&name), name, standing, is_overdue, points }
}

fn point(plan: PlanRow) -> Option<TrendPoint> {
    let summary = plan.summary?;
    Some(TrendPoint {
        href: plan_href(plan.id),
        ended_at: plan.ended_at?,
        conclusion: summary.conclusion,
        tally: summary.total,
        latency: summary.latency,
        runs: Vec::new(),
    })
}

fn run_links(reader: &Reader, plan: &PlanRow) -> Result<Vec<RunLink>, HistoryError> {
    if plan.summary.as_ref().is_none_or(|summary| summary.runs_made() > MOST_RUNS_LINKED) {
        return Ok(Vec::new());
    }
    let links = reader.digests(plan.id)?.into_iter().map(|(number, digest)| RunLink {
        href: format!("{}/runs/{number}", plan_href(plan.id)),
        scenario: digest.scenario,
        status: digest.status,
    });
    Ok(links.collect())
}

fn plan_href(id: i64) -> String {
    format!("/plans/{id}")
}

fn trend_href(check: &str) -> String {
    let name: String = url::form_urlencoded::byte_serialize(check.as_bytes()).collect();
    format!("/trend?check={name}")
}

fn home() -> Link {
    Link { text: "All checks".into(), href: "/".into() }
}
