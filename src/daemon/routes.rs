//! The HTTP routes: those that only read, and those that only the Unix socket has.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use serde::Serialize;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::access::{self, Access};
use super::api::{Amendment, Answer, ApiError, FalseStart, MOST_REQUEST_BYTES, PlanResult};
use super::history::RunStage;
use super::live_plan::LivePlan;
use super::lock::lock;
use super::state::{Daemon, Shared};
use super::{checks, error_page, health, intake, pages, plan, run, stored_plans};
use crate::report::metrics::check_name;
use crate::suite::Conclusion;

pub(super) fn for_socket(daemon: Arc<Daemon>) -> Router {
    reading()
        .route("/v1/plans", post(open_plan))
        .route("/v1/tickets/{ticket}/runs/{number}", post(start_run).put(amend).delete(cancel_run))
        .route("/v1/tickets/{ticket}/end", post(end_plan))
        .route("/v1/false-starts", post(false_start))
        .route("/v1/checks/{name}", delete(forget_check))
        .layer(DefaultBodyLimit::max(MOST_REQUEST_BYTES))
        .layer(from_fn(error_page::for_people))
        .with_state(daemon)
}

pub(super) fn for_tcp(daemon: Arc<Daemon>, access: Access) -> Router {
    reading()
        .layer(from_fn_with_state(access, access::guard))
        .layer(from_fn(error_page::for_people))
        .with_state(daemon)
}

fn reading() -> Router<Arc<Daemon>> {
    Router::new()
        .route("/", get(pages::index))
        .route("/trend", get(pages::trend))
        .route("/plans/{id}", get(pages::plan))
        .route("/plans/{id}/runs/{number}", get(pages::run))
        .route("/healthz", get(healthz))
        .route("/metrics", get(metrics))
        .route("/v1/checks", get(checks::list))
        .route("/v1/plans", get(stored_plans::list))
        .route("/v1/plans/{id}", get(stored_plans::show))
        .route("/v1/plans/{id}/runs/{number}/{file}", get(stored_plans::file))
        .fallback(async || ApiError::missing("there is nothing at this address"))
}

async fn healthz(State(daemon): Shared) -> (StatusCode, String) {
    match health::problem(&daemon).await {
        None => (StatusCode::OK, "ok\n".into()),
        Some(problem) => (StatusCode::SERVICE_UNAVAILABLE, format!("{problem}\n")),
    }
}

async fn metrics(State(daemon): Shared) -> Answer {
    let kind = [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")];
    Ok((kind, health::metrics(&daemon).await?).into_response())
}

async fn open_plan(State(daemon): Shared, body: Bytes) -> Answer {
    let (engines, scratch) = (daemon.engines.clone(), daemon.history.folder.uploads_dir());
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
    run::save(&daemon, plan.id, number, id, result, RunStage::Finished { call_bytes: 0 }).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn end_plan(State(daemon): Shared, Path(ticket): Path<String>, body: Bytes) -> Answer {
    live(&daemon, &ticket)?.end(intake::parse(&body)?).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

async fn false_start(State(daemon): Shared, body: Bytes) -> Answer<StatusCode> {
    let FalseStart { check, reason } = intake::parse(&body)?;
    let check = check_name(&check).map_err(ApiError::bad)?;
    let result = PlanResult::new(Conclusion::Undecided, reason);
    // A task of its own, so that a client that leaves cannot stop the note halfway.
    let noted = tokio::spawn(async move {
        plan::record(&daemon, None, check, jiff::Timestamp::now(), result).await?;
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
fn lines<T: Serialize + Send + 'static>(mut updates: mpsc::Receiver<T>) -> Response {
    let line = |item: T| serde_json::to_string(&item).map(|json| json + "\n");
    let stream =
        futures_util::stream::poll_fn(move |cx| updates.poll_recv(cx).map(|it| it.map(line)));
    ([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(stream)).into_response()
}
