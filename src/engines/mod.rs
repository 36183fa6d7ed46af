//! Piper, Whisper and llama.cpp behind small traits.
//!
//! Every method may block. The built-in engines load on first use, and work on threads of
//! their own at low priority.

pub(crate) mod backend;
mod cache;
mod choice;
mod language;
pub(crate) mod llama;
mod onnx;
mod options;
mod piper;
pub(crate) mod priority;
mod shared;
pub(crate) mod silero;
mod whisper;
pub(crate) mod worker;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use backend::Backend;
pub use backend::GpuDevice;
pub(crate) use cache::DiskCache;
pub(crate) use choice::Chosen;
pub use options::EngineOptions;
pub(crate) use piper::{check_speed, check_text};
pub use shared::Engines;
pub(crate) use shared::LanguageModelFile;

use crate::audio::{Pcm, SampleRate};

/// Why an engine gave no result. Never the bot's fault.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// A model is missing or unfit. The message names the fix.
    #[error("{0}")]
    Unavailable(String),
    /// The engine failed at its work.
    #[error("{0}")]
    Failed(String),
}

/// The caller's voice.
pub trait Speech: Send + Sync {
    /// Its name in results, such as `piper/en_US-ljspeech-medium`.
    fn name(&self) -> String;

    /// Loads what it needs. Called before a call whose words are not known beforehand.
    fn prepare(&self) -> Result<(), EngineError> {
        Ok(())
    }

    /// Says `text` at `rate`.
    fn speak(&self, text: &str, rate: SampleRate) -> Result<Pcm, EngineError>;
}

/// The caller's hearing.
pub trait Transcriber: Send + Sync {
    /// Its name in results, such as `whisper/base`.
    fn name(&self) -> String;

    /// Loads what it needs. Called before a call connects.
    fn prepare(&self) -> Result<(), EngineError> {
        Ok(())
    }

    /// The words in `audio`, at any rate; empty when it holds no speech.
    fn transcribe(&self, audio: &Pcm) -> Result<String, EngineError>;
}

/// A panic in one job is reported there, and must not fail the jobs after it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests;
