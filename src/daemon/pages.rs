//! The history as pages: all checks, one check over time, and a plan's report.

use std::io;

use axum::extract::{Path, Query, State};
use axum::response::Html;
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::api::ApiError;
use super::history::{History, HistoryError};
use super::routes::{Answer, Shared};
use crate::report::PlanEnding;
use crate::report::html::{self, Check, Link, Report, TrendPoint};

const PLANS_IN_INDEX: u32 = 40;
const PLANS_IN_TREND: u32 = 500;

pub(super) async fn index(State(daemon): Shared) -> Answer<Html<String>> {
    let page = daemon.with_history(|history| {
        let checks = history.checks()?.into_iter().map(|it| check(history, it, PLANS_IN_INDEX));
        Ok(html::index_page(&checks.collect::<Result<Vec<_>, _>>()?))
    });
    page.await.map(Html)
}

/// A name goes in the query, where no browser takes `..` for a step up.
#[derive(Deserialize)]
pub(super) struct Named {
    check: String,
}

pub(super) async fn trend(State(daemon): Shared, Query(it): Query<Named>) -> Answer<Html<String>> {
    let page = daemon.with_history(|history| {
        let check = check(history, it.check, PLANS_IN_TREND)?;
        Ok((!check.points.is_empty()).then(|| html::trend_page(&check, &[home()])))
    });
    page.await?.map(Html).ok_or_else(|| ApiError::missing("the history has no such check"))
}

pub(super) async fn report(State(daemon): Shared, Path(id): Path<i64>) -> Answer<Html<Vec<u8>>> {
    // A report holds its calls' audio, so they are made one at a time, whoever still waits for them.
    static TURN: Semaphore = Semaphore::const_new(1);
    let turn = TURN.acquire().await;
    let page = daemon.with_history(move |history| {
        let _turn = turn;
        write_report(history, id)
    });
    page.await?.map(Html).ok_or_else(|| ApiError::missing("the history has no such plan"))
}

fn write_report(history: &History, id: i64) -> Result<Option<Vec<u8>>, HistoryError> {
    let Some(plan) = history.plan(id)? else { return Ok(None) };
    let mut report = Report::default();
    history.each_record(id, |number, line| {
        let call_dir = Some(history.call_dir(id, number)).filter(|dir| dir.is_dir());
        Ok(report.add_record(&line, call_dir).map_err(io::Error::other)?)
    })?;
    match plan.summary.zip(history.ending(id)?) {
        None => report.add_gap("the plan has not ended yet".into()),
        Some((summary, ending)) => {
            // Unless a listed run says why, nothing else on the page does.
            let is_explained = summary.total.failed + summary.total.errors > 0;
            if let Some(reason) = summary.reason.filter(|_| !is_explained) {
                report.add_gap(reason);
            }
            if let Some(bench) = ending.bench {
                let added = report.add_bench(&bench.summary, &bench.calls);
                added.unwrap_or_else(|why| report.add_gap(why));
            }
            let (conclusion, total, gate) = (summary.conclusion, summary.total, ending.gate);
            report.add_ending(PlanEnding { conclusion, total, gate, ..PlanEnding::unknown() });
        }
    }
    let (links, mut page) =
        ([home(), Link { href: trend_href(&plan.check), text: plan.check }], Vec::new());
    report.write(&links, &mut page)?;
    Ok(Some(page))
}

fn check(history: &History, name: String, most: u32) -> Result<Check, HistoryError> {
    let points = history.plans(Some(&name), None, most)?.into_iter().filter_map(|plan| {
        let summary = plan.summary?;
        Some(TrendPoint {
            href: format!("/plans/{}", plan.id),
            at: plan.started_at,
            conclusion: summary.conclusion,
            tally: summary.total,
            latencies_ms: summary.voice_to_voice_ms,
        })
    });
    Ok(Check { href: trend_href(&name), name, points: points.collect() })
}

fn trend_href(check: &str) -> String {
    let name: String = url::form_urlencoded::byte_serialize(check.as_bytes()).collect();
    format!("/trend?check={name}")
}

fn home() -> Link {
    Link { text: "All checks".into(), href: "/".into() }
}
