//! `voxcheck serve`, and the client that `--daemon` is.
//!
//! The client keeps all that needs its user's rights: it reads the files, spawns the bots and
//! writes the reports. It sends the daemon a plan's scenarios once, waits for its turn, and then
//! asks for one call after another. The daemon has the models, the queue and the history.

mod access;
mod api;
mod client;
mod config;
mod health;
mod history;
mod intake;
mod pages;
mod plan;
mod queue;
mod routes;
mod run;
mod service;
mod sockets;

use std::collections::HashMap;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio_util::sync::CancellationToken;

pub(crate) use api::{BenchFigures, Ending, EngineWishes, PlanRequest};
pub(crate) use client::{Client, ClientError};
pub(crate) use config::{Config, Listen};
pub(crate) use service::serve;

use crate::engines::Engines;
use api::ApiError;
use history::{History, HistoryError};
use plan::LivePlan;
use queue::Queue;

/// Why the daemon did not start.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ServeError {
    /// Its user can mend this, and starting again will not.
    #[error("{0}")]
    Setting(String),
    #[error("{0}")]
    Failed(String),
}

/// What every request shares.
struct Daemon {
    engines: Engines,
    history: History,
    keeps_calls: bool,
    history_errors: AtomicU64,
    queue: Queue,
    /// The plans whose turn it is, by their tickets.
    live: Mutex<HashMap<String, Arc<LivePlan>>>,
    started_at: jiff::Timestamp,
    /// No more plans begin.
    draining: CancellationToken,
    /// Those that have begun are ended.
    stopping: CancellationToken,
}

impl Daemon {
    /// Runs `work` off the async threads. A failure is logged and counted too.
    async fn with_history<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&History) -> Result<T, HistoryError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let daemon = self.clone();
        let done = tokio::task::spawn_blocking(move || work(&daemon.history)).await;
        done.unwrap_or_else(|panic| Err(std::io::Error::other(panic).into())).map_err(|error| {
            self.history_errors.fetch_add(1, Ordering::Relaxed);
            let message = format!("the daemon's history failed: {error}");
            log(&format!("error: {message}"));
            ApiError::internal(message)
        })
    }
}

/// One line for the journal. A log that nobody reads is no reason to stop.
fn log(line: &str) {
    let line = crate::text::printable(line) + "\n";
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// A panic fails its own request, and not those after it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
