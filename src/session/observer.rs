//! The program that waits for a session: it is told of each step, and may cancel.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Progress;
use super::call::Call;
use super::off_thread::{harness_error, off_thread};
use crate::engines::EngineError;
use crate::outcome::Failure;
use crate::timeline::{EventKind, Timeline, Words};

/// The reason of the failure of a call that was cancelled.
pub(super) const INTERRUPTED: &str = "the run was interrupted";

pub(super) struct Observer {
    pub(super) cancellation: CancellationToken,
    pub(super) progress: Arc<dyn Fn(&Progress) + Send + Sync>,
}

impl Default for Observer {
    fn default() -> Self {
        Self { cancellation: CancellationToken::new(), progress: Arc::new(|_| {}) }
    }
}

impl Observer {
    pub(super) fn tell(&self, progress: impl Into<Progress>) {
        (self.progress)(&progress.into());
    }

    /// Tells of the bot's words past the first `told` pieces or events, and counts them there.
    pub(super) fn tell_heard(&self, told: &mut usize, timeline: &Timeline, words: Words) {
        let texts: Vec<&str> =
            match words {
                Words::Heard => timeline.speech.pieces[*told..]
                    .iter()
                    .map_while(|piece| piece.text.as_deref())
                    .collect(),
                Words::Written => (timeline.events()[*told..].iter())
                    .map(|event| {
                        if event.kind == EventKind::LlmResponse { event.text.as_str() } else { "" }
                    })
                    .collect(),
            };
        *told += texts.len();
        for text in texts.into_iter().map(str::trim).filter(|text| !text.is_empty()) {
            self.tell(Progress::Heard(text.into()));
        }
    }

    /// Runs `work` to its end, unless the session is cancelled first.
    pub(super) async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> Result<T, Failure> {
        self.cancellation.run_until_cancelled(work).await.ok_or_else(|| harness_error(INTERRUPTED))
    }

    /// Runs an engine's `work` off the async threads, unless the session is cancelled first.
    pub(super) async fn run_engine<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, EngineError> + Send + 'static,
    ) -> Result<T, Failure> {
        self.unless_cancelled(off_thread(work)).await?.map_err(harness_error)
    }

    /// Lets `call` run until something happens, or until `time`.
    pub(super) async fn wait(
        &self,
        call: &mut Call,
        time: Option<Duration>,
    ) -> Result<(), Failure> {
        self.unless_cancelled(call.wait(time)).await?.map_err(harness_error)
    }
}
