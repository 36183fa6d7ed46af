//! What crosses the socket. `docs/daemon.md` describes it, and it is promised under `/v1`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};

use crate::models::Profile;
use crate::outcome::{EngineNames, Outcome};
use crate::scenario::Scenario;
use crate::session::Progress;
use crate::store::bench::CallFigures;
use crate::store::call_folder::{CONVERSATION, OUTCOME, RECORDING, TIMELINE};
use crate::suite::{CallOptions, Conclusion, Gate, RunId, RunResult};

pub(super) const MOST_REQUEST_BYTES: usize = 128 << 20;
/// The check of a plan that names none.
pub(super) const UNNAMED: &str = "unnamed";
/// All that a call may leave in its folder.
pub(super) const CALL_FILES: [&str; 4] = [TIMELINE, RECORDING, CONVERSATION, OUTCOME];

#[derive(Serialize, Deserialize)]
pub(crate) struct PlanRequest {
    pub(crate) check: Option<String>,
    pub(crate) scenarios: Vec<Arc<Scenario>>,
    /// Each recording and image in Base64, by the name that the scenarios give it.
    #[serde(default)]
    pub(crate) files: BTreeMap<PathBuf, String>,
    #[serde(default)]
    pub(crate) options: CallOptions,
    #[serde(default)]
    pub(crate) engines: EngineChoices,
    /// The most calls that the plan would have at once.
    #[serde(default)]
    pub(crate) concurrency: usize,
    /// Whether no other plan may run beside this one.
    #[serde(default)]
    pub(crate) alone: bool,
}

/// The engine settings that a plan may choose. None names a path.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct EngineChoices {
    pub(crate) profile: Option<Profile>,
    pub(crate) no_cache: bool,
    pub(crate) strict: bool,
    pub(crate) allow_small_judge: bool,
    pub(crate) any_sound: bool,
}

/// A line of the answer to a plan. The plan lasts as long as that answer is being read.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum PlanUpdate {
    Queued { ahead: usize },
    Admitted(Admission),
    Error(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Admission {
    /// The plan's number in the history.
    pub(super) plan: i64,
    /// A secret, since whoever has it can send the plan's headers to any address.
    pub(super) ticket: String,
    /// The engines that will serve each scenario.
    pub(super) engines: Vec<EngineNames>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RunRequest {
    pub(super) id: RunId,
    /// The scenario's index among the plan's.
    pub(super) scenario: usize,
    pub(super) url: String,
    #[serde(default)]
    pub(super) send_files: bool,
    /// Whether the run stays out of the history.
    #[serde(default)]
    pub(super) warmup: bool,
}

/// A line of the answer to a run. The outcome is the last.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum RunUpdate {
    Progress(Progress),
    /// The next part of a file.
    File {
        name: String,
        base64: String,
    },
    Outcome(Box<Outcome>),
}

/// A run as the client has it.
#[derive(Serialize, Deserialize)]
pub(super) struct Amendment {
    pub(super) id: RunId,
    pub(super) result: RunResult,
}

/// How a plan ended. The history keeps this, so a new field needs a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PlanResult {
    pub(crate) conclusion: Conclusion,
    /// The first thing that went wrong.
    pub(crate) reason: Option<String>,
    #[serde(default)]
    pub(crate) gate: Gate,
    #[serde(default)]
    pub(crate) not_run: usize,
    pub(crate) bench: Option<BenchFigures>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct BenchFigures {
    /// What `bench --json` prints.
    pub(crate) summary: serde_json::Value,
    /// Each call's figures, for the histograms.
    #[serde(default)]
    pub(crate) calls: Vec<CallFigures>,
}

impl PlanResult {
    pub(crate) fn new(conclusion: Conclusion, reason: Option<String>) -> Self {
        Self { conclusion, reason, gate: Gate::default(), not_run: 0, bench: None }
    }
}

/// A check that stopped before it had a plan in the queue.
#[derive(Serialize, Deserialize)]
pub(super) struct FalseStart {
    pub(super) check: String,
    pub(super) reason: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ErrorBody {
    pub(super) error: String,
}

pub(super) type Answer<T = Response> = Result<T, ApiError>;

#[derive(Debug, Clone)]
pub(super) struct ApiError(pub(super) StatusCode, pub(super) String);

impl ApiError {
    pub(super) fn bad(message: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, message.to_string())
    }

    pub(super) fn missing(message: impl ToString) -> Self {
        Self(StatusCode::NOT_FOUND, message.to_string())
    }

    pub(super) fn internal(message: impl ToString) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, message.to_string())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.0, Json(ErrorBody { error: self.1 })).into_response()
    }
}
