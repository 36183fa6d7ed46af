//! What a caller sends.

use std::sync::Arc;

use crate::audio::Pcm;

/// A turn's input, ready to go.
#[derive(Clone)]
pub enum ReadyInput {
    Typed(String),
    Keys(String),
    /// Audible speech at the microphone's rate.
    Spoken {
        text: String,
        audio: Arc<Pcm>,
    },
    Nothing,
}
