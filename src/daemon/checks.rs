//! `GET /v1/checks`: where each check stands.

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::api::Answer;
use super::history::{CheckState, HistoryError};
use super::state::Shared;
use crate::suite::Conclusion;

#[derive(Serialize, Deserialize)]
pub(crate) struct CheckStatus {
    pub(crate) name: String,
    pub(crate) conclusion: Conclusion,
    pub(crate) reason: Option<String>,
    pub(crate) last_run: Timestamp,
    pub(crate) age_s: i64,
    pub(crate) last_pass: Option<Timestamp>,
    pub(crate) overdue: bool,
}

pub(super) async fn list(State(daemon): Shared) -> Answer {
    let checks = daemon.with_history(|history| {
        let now = Timestamp::now();
        let (states, reader) = (history.checks(now)?, history.reader()?);
        let status = |CheckState { name, standing, is_overdue, .. }| {
            // The standing decides, since the plan that it came from may have been pruned.
            let last = reader.last_ended(&name, 1)?.pop().and_then(|plan| plan.summary);
            let last = last.filter(|it| !standing.is_up && it.conclusion != Conclusion::Passed);
            let otherwise = if standing.is_up { Conclusion::Passed } else { Conclusion::Failed };
            Ok(CheckStatus {
                name,
                conclusion: last.as_ref().map_or(otherwise, |it| it.conclusion),
                reason: last.and_then(|it| it.reason),
                last_run: standing.last_run,
                age_s: now.duration_since(standing.last_run).as_secs(),
                last_pass: standing.last_success,
                overdue: is_overdue,
            })
        };
        states.into_iter().map(status).collect::<Result<Vec<_>, HistoryError>>()
    });
    let line = format!("{}\n", serde_json::json!(checks.await?));
    Ok(([(CONTENT_TYPE, "application/json")], line).into_response())
}
