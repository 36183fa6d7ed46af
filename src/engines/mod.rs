//! Piper, Kokoro, Whisper and llama.cpp behind small traits.
//!
//! Every method may block. The built-in engines load on first use, and work on threads of
//! their own at low priority.

pub(crate) mod backend;
mod cache;
mod choice;
mod kokoro;
mod language;
pub(crate) mod llama;
mod onnx;
mod options;
mod phonemes;
mod piper;
pub(crate) mod priority;
mod shared;
pub(crate) mod silero;
mod speech;
mod voice;
mod whisper;
pub(crate) mod worker;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use backend::Backend;
pub(crate) use cache::DiskCache;
pub(crate) use choice::Chosen;
pub use options::{EngineOptions, GpuDevice};
pub use shared::Engines;
pub(crate) use shared::LanguageModelFile;
pub(crate) use speech::{check_speed, check_text, kokoro_voice};
pub use voxcheck_core::engine::{EngineError, Speech, Transcriber};
pub(crate) use whisper::logits_of_random_whisper;

/// Locks `mutex` even if it is poisoned: a panic in one job must not fail the jobs after it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests;
