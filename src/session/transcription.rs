//! Transcribes the ear's pieces one after another, while the call goes on.

use std::collections::VecDeque;
use std::future::pending;
use std::sync::Arc;

use tokio::task::{JoinHandle, spawn_blocking};

use crate::audio::Pcm;
use crate::engines::{EngineError, Transcriber};

pub(super) struct Transcription {
    transcriber: Arc<dyn Transcriber>,
    waiting: VecDeque<Pcm>,
    running: Option<JoinHandle<Result<String, EngineError>>>,
    transcribed: usize,
}

impl Transcription {
    pub(super) fn new(transcriber: Arc<dyn Transcriber>) -> Self {
        Self { transcriber, waiting: VecDeque::new(), running: None, transcribed: 0 }
    }

    pub(super) fn add(&mut self, piece: Pcm) {
        self.waiting.push_back(piece);
    }

    pub(super) fn is_done(&self) -> bool {
        self.running.is_none() && self.waiting.is_empty()
    }

    /// Starts on the next piece, unless one is under way.
    pub(super) fn start(&mut self) {
        if self.running.is_none()
            && let Some(piece) = self.waiting.pop_front()
        {
            let transcriber = self.transcriber.clone();
            self.running = Some(spawn_blocking(move || transcriber.transcribe(&piece)));
        }
    }

    /// The number and text of the piece under way. Never ready if there is none.
    pub(super) async fn next(&mut self) -> Result<(usize, String), EngineError> {
        let Some(running) = &mut self.running else { return pending().await };
        let text = running.await;
        self.running = None;
        self.transcribed += 1;
        let text = text.map_err(|panic| EngineError::Failed(panic.to_string()))??;
        Ok((self.transcribed - 1, text))
    }
}
