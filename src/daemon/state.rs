//! What every request to the daemon shares.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use axum::extract::State;
use tokio_util::sync::CancellationToken;

use super::api::ApiError;
use super::history::{History, HistoryError};
use super::live_plan::LivePlan;
use super::log::log;
use super::queue::Queue;
use crate::engines::Engines;

pub(super) type Shared = State<Arc<Daemon>>;

pub(super) struct Daemon {
    pub(super) engines: Engines,
    pub(super) history: History,
    pub(super) keeps_calls: bool,
    pub(super) history_errors: AtomicU64,
    /// Set once the database is found corrupt, which no later success disproves.
    pub(super) corruption: OnceLock<String>,
    pub(super) queue: Queue,
    /// The plans whose turn it is, by their tickets.
    pub(super) live: Mutex<HashMap<String, Arc<LivePlan>>>,
    pub(super) started_at: jiff::Timestamp,
    /// Once cancelled, no more plans begin.
    pub(super) draining: CancellationToken,
    /// Once cancelled, the plans under way are ended.
    pub(super) stopping: CancellationToken,
}

impl Daemon {
    /// Runs `work` off the async threads. A failure is logged and counted too.
    pub(super) async fn with_history<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&History) -> Result<T, HistoryError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let daemon = self.clone();
        let done = tokio::task::spawn_blocking(move || work(&daemon.history)).await;
        done.unwrap_or_else(|panic| Err(std::io::Error::other(panic).into())).map_err(|error| {
            self.history_errors.fetch_add(1, Ordering::Relaxed);
            let message = format!("the daemon's history failed: {error}");
            if matches!(error, HistoryError::Corrupt(_)) {
                self.corruption.get_or_init(|| message.clone());
            }
            log(&format!("error: {message}"));
            ApiError::internal(message)
        })
    }
}
