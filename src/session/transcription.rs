//! Transcribes the ear's pieces one after another, while the call goes on.

use std::collections::VecDeque;
use std::future::pending;
use std::sync::Arc;

use tokio::task::{JoinHandle, spawn_blocking};

use crate::audio::Pcm;
use crate::engines::{EngineError, Transcriber};
use crate::listen::{Vocabulary, Watchlist};
use crate::timeline::{Happening, Timeline};

pub(crate) struct Transcription {
    transcriber: Arc<dyn Transcriber>,
    vocabulary: Vocabulary,
    /// Each piece that waits, with its number and what to listen for in it.
    waiting: VecDeque<(usize, Pcm, Watchlist)>,
    running: Option<JoinHandle<Result<Happening, EngineError>>>,
    added: usize,
}

impl Transcription {
    pub(super) fn new(transcriber: Arc<dyn Transcriber>, vocabulary: Vocabulary) -> Self {
        Self { transcriber, vocabulary, waiting: VecDeque::new(), running: None, added: 0 }
    }

    /// Takes the audio of the next piece of `timeline`.
    pub(super) fn add(&mut self, audio: Pcm, timeline: &Timeline) {
        self.waiting.push_back((self.added, audio, self.vocabulary.in_piece(timeline, self.added)));
        self.added += 1;
    }

    pub(super) fn is_done(&self) -> bool {
        self.running.is_none() && self.waiting.is_empty()
    }

    /// Starts on the next piece, unless one is under way.
    pub(super) fn start(&mut self) {
        if self.running.is_none()
            && let Some((piece, audio, watchlist)) = self.waiting.pop_front()
        {
            let transcriber = self.transcriber.clone();
            self.running = Some(spawn_blocking(move || {
                let text = transcriber.transcribe(&audio)?;
                let finds = watchlist.look(&*transcriber, &audio, &text)?;
                Ok(Happening::Transcript { piece, text, finds })
            }));
        }
    }

    /// The transcript of the piece under way. Never ready if there is none.
    pub(super) async fn next(&mut self) -> Result<Happening, EngineError> {
        let Some(running) = &mut self.running else { return pending().await };
        let transcript = running.await;
        self.running = None;
        transcript.map_err(|panic| EngineError::Failed(panic.to_string()))?
    }
}
