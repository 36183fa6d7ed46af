//! The API's routes that read the history: its plans, their runs, and the runs' files.

use std::fs::File;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::api::{Answer, ApiError, CALL_FILES};
use super::call_files;
use super::history::PlanRow;
use super::state::Shared;

const MOST_LISTED: u32 = 1000;
const MOST_RESULT_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Listing {
    check: Option<String>,
    before: Option<i64>,
    limit: Option<u32>,
}

pub(super) async fn list(
    State(daemon): Shared,
    Query(it): Query<Listing>,
) -> Answer<Json<Vec<PlanRow>>> {
    let limit = it.limit.unwrap_or(100).min(MOST_LISTED);
    let plans =
        daemon.with_history(move |all| all.reader()?.plans(it.check.as_deref(), it.before, limit));
    plans.await.map(Json)
}

#[derive(Serialize)]
pub(super) struct PlanWithResults {
    #[serde(flatten)]
    plan: PlanRow,
    results: Vec<Box<RawValue>>,
    /// One for each of `results`.
    runs: Vec<StoredRun>,
    results_left_out: usize,
}

#[derive(Serialize)]
struct StoredRun {
    number: u32,
    files: Vec<&'static str>,
}

pub(super) async fn show(
    State(daemon): Shared,
    Path(id): Path<i64>,
) -> Answer<Json<PlanWithResults>> {
    let found = daemon.with_history(move |history| {
        let reader = history.reader()?;
        let Some(plan) = reader.plan(id)? else { return Ok(None) };
        let (mut results, mut runs, mut stored, mut bytes) = (Vec::new(), Vec::new(), 0, 0);
        reader.each_record(id, |number, line| {
            (stored, bytes) = (stored + 1, bytes + line.len());
            if bytes <= MOST_RESULT_BYTES {
                let folder = history.folder.call_dir(id, number);
                runs.push(StoredRun { number, files: call_files::names(&folder).collect() });
                results.push(RawValue::from_string(line)?);
            }
            Ok(())
        })?;
        let made = plan.summary.as_ref().map_or(0, |summary| summary.runs_made());
        let results_left_out = made.max(stored) - results.len();
        Ok(Some(PlanWithResults { plan, results, runs, results_left_out }))
    });
    found.await?.map(Json).ok_or_else(|| ApiError::missing("the history has no such plan"))
}

pub(super) async fn file(
    State(daemon): Shared,
    Path((id, number, name)): Path<(i64, u32, String)>,
) -> Answer {
    let missing = || ApiError::missing("the history has no such file");
    let name = CALL_FILES.into_iter().find(|known| *known == name).ok_or_else(missing)?;
    let opened = daemon.with_history(move |history| {
        let path = history.folder.call_dir(id, number).join(name);
        let is_whole = history.reader()?.run(id, number)?.is_some() && path.is_file();
        Ok(is_whole.then(|| File::open(path)).transpose()?)
    });
    let file = opened.await?.ok_or_else(missing)?;
    let parts = std::iter::from_fn(move || call_files::next_part(&file).transpose());
    let kind = match name.rsplit('.').next() {
        Some("wav") => "audio/wav",
        Some("jsonl") => "application/x-ndjson",
        _ => "application/json",
    };
    let body = Body::from_stream(futures_util::stream::iter(parts));
    Ok(([(CONTENT_TYPE, kind), (X_CONTENT_TYPE_OPTIONS, "nosniff")], body).into_response())
}
