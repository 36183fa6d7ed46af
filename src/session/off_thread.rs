//! Runs an engine's blocking work, and reports its failure as voxcheck's own.

use tokio::task::spawn_blocking;

use crate::engines::EngineError;
use crate::outcome::{Failure, FailureKind};

/// Runs `work` off the async threads. A panic in it is an error.
pub(super) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, EngineError> + Send + 'static,
) -> Result<T, EngineError> {
    spawn_blocking(work).await.map_err(|panic| EngineError::Failed(panic.to_string()))?
}

/// A failure that says nothing of the bot.
pub(crate) fn harness_error(reason: impl ToString) -> Failure {
    Failure::new(FailureKind::Error, Failure::HARNESS, reason.to_string())
}
