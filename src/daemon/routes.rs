//! The HTTP routes: those that only read, and those that only the Unix socket has.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::access::{self, Access};
use super::api::{Amendment, ApiError, Ending, FalseStart, MOST_REQUEST_BYTES};
use super::history::{PlanRow, Stage};
use super::plan::LivePlan;
use super::{Daemon, health, intake, lock, pages, plan, run};
use crate::report::metrics::check_name;
use crate::suite::Conclusion;

const MOST_LISTED: u32 = 1000;
const MOST_RESULT_BYTES: usize = 64 << 20;

pub(super) type Shared = State<Arc<Daemon>>;
pub(super) type Answer<T = Response> = Result<T, ApiError>;

pub(super) fn for_socket(daemon: Arc<Daemon>) -> Router {
    reading()
        .route("/v1/plans", post(open_plan))
        .route("/v1/tickets/{ticket}/runs/{number}", post(start_run).put(amend).delete(cancel_run))
        .route("/v1/tickets/{ticket}/end", post(end_plan))
        .route("/v1/false-starts", post(false_start))
        .route("/v1/checks/{name}", delete(forget_check))
        .layer(DefaultBodyLimit::max(MOST_REQUEST_BYTES))
        .with_state(daemon)
}

pub(super) fn for_tcp(daemon: Arc<Daemon>, access: Access) -> Router {
    reading().layer(axum::middleware::from_fn_with_state(access, access::guard)).with_state(daemon)
}

fn reading() -> Router<Arc<Daemon>> {
    Router::new()
        .route("/", get(pages::index))
        .route("/trend", get(pages::trend))
        .route("/plans/{id}", get(pages::report))
        .route("/healthz", get(healthz))
        .route("/metrics", get(metrics))
        .route("/v1/plans", get(list_plans))
        .route("/v1/plans/{id}", get(show_plan))
        .fallback(async || ApiError::missing("there is no such route"))
}

async fn healthz(State(daemon): Shared) -> (StatusCode, String) {
    match health::ailment(&daemon) {
        None => (StatusCode::OK, "ok\n".into()),
        Some(ailment) => (StatusCode::SERVICE_UNAVAILABLE, format!("{ailment}\n")),
    }
}

async fn metrics(State(daemon): Shared) -> Answer {
    let kind = [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")];
    Ok((kind, health::metrics(&daemon).await?).into_response())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listing {
    check: Option<String>,
    before: Option<i64>,
    limit: Option<u32>,
}

async fn list_plans(
    State(daemon): Shared,
    Query(it): Query<Listing>,
) -> Answer<Json<Vec<PlanRow>>> {
    let limit = it.limit.unwrap_or(100).min(MOST_LISTED);
    let plans = daemon.with_history(move |all| all.plans(it.check.as_deref(), it.before, limit));
    plans.await.map(Json)
}

#[derive(Serialize)]
struct PlanWithResults {
    #[serde(flatten)]
    plan: PlanRow,
    results: Vec<Box<RawValue>>,
    results_left_out: usize,
}

async fn show_plan(State(daemon): Shared, Path(id): Path<i64>) -> Answer<Json<PlanWithResults>> {
    let found = daemon.with_history(move |history| {
        let Some(plan) = history.plan(id)? else { return Ok(None) };
        let (mut results, mut results_left_out, mut bytes) = (Vec::new(), 0, 0);
        history.each_record(id, |_, line| {
            bytes += line.len();
            if bytes <= MOST_RESULT_BYTES {
                results.push(RawValue::from_string(line)?);
            } else {
                results_left_out += 1;
            }
            Ok(())
        })?;
        Ok(Some(PlanWithResults { plan, results, results_left_out }))
    });
    found.await?.map(Json).ok_or_else(|| ApiError::missing("the history has no such plan"))
}

async fn open_plan(State(daemon): Shared, body: Bytes) -> Answer {
    let (engines, scratch) = (daemon.engines.clone(), daemon.history.scratch_dir());
    let accepted =
        spawn_blocking(move || intake::accept(intake::parse(&body)?, &engines, &scratch));
    Ok(lines(plan::enter(&daemon, accepted.await.map_err(ApiError::internal)??)?))
}

async fn start_run(State(daemon): Shared, Path(at): Path<(String, u32)>, body: Bytes) -> Answer {
    let plan = live(&daemon, &at.0)?;
    Ok(lines(run::start(daemon, plan, at.1, intake::parse(&body)?)?))
}

async fn cancel_run(State(daemon): Shared, Path(at): Path<(String, u32)>) -> Answer<StatusCode> {
    lock(&live(&daemon, &at.0)?.runs).get(&at.1).inspect(|run| run.cancel());
    Ok(StatusCode::NO_CONTENT)
}

async fn amend(
    State(daemon): Shared,
    Path((ticket, number)): Path<(String, u32)>,
    body: Bytes,
) -> Answer<StatusCode> {
    let (plan, Amendment { id, result }) = (live(&daemon, &ticket)?, intake::parse(&body)?);
    run::save(&daemon, plan.id, number, id, result, Stage::Finished { call_bytes: 0 }).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn end_plan(State(daemon): Shared, Path(ticket): Path<String>, body: Bytes) -> Answer {
    live(&daemon, &ticket)?.end(intake::parse(&body)?).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

async fn false_start(State(daemon): Shared, body: Bytes) -> Answer<StatusCode> {
    let FalseStart { check, reason } = intake::parse(&body)?;
    let name = check_name(&check).map_err(ApiError::bad)?;
    // In a task of its own, so that a client that leaves cannot stop it halfway.
    let noted = tokio::spawn(async move {
        let id = daemon.with_history(move |it| it.begin(&name, jiff::Timestamp::now())).await?;
        plan::record(&daemon, id, &check, Ending::new(Conclusion::Undecided, reason)).await?;
        Ok(StatusCode::NO_CONTENT)
    });
    noted.await.map_err(ApiError::internal)?
}

async fn forget_check(State(daemon): Shared, Path(name): Path<String>) -> Answer<StatusCode> {
    let was_known = daemon.with_history(move |history| history.forget(&name)).await?;
    was_known.then_some(StatusCode::NO_CONTENT).ok_or_else(|| ApiError::missing("no such check"))
}

fn live(daemon: &Daemon, ticket: &str) -> Answer<Arc<LivePlan>> {
    let gone = || ApiError(StatusCode::GONE, "the daemon has ended this plan".into());
    lock(&daemon.live).get(ticket).cloned().ok_or_else(gone)
}

/// An answer of one JSON value a line, each sent as it comes.
fn lines<T: Serialize + Send + 'static>(mut news: mpsc::Receiver<T>) -> Response {
    let line = |item: T| serde_json::to_string(&item).map(|json| json + "\n");
    let stream = futures_util::stream::poll_fn(move |cx| news.poll_recv(cx).map(|it| it.map(line)));
    ([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(stream)).into_response()
}
