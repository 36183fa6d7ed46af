//! llama.cpp: any GGUF, through its own chat template.
//!
//! A [`LanguageModel`] weighs the ways in which a [`Chat`] could go on, and a [`Writer`] writes
//! one. The words of a chat are always plain text: only the template makes special tokens.

mod context;
mod language_model;
mod template;
mod weighing;
mod weights;

use std::sync::LazyLock;

use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::{LogOptions, send_logs_to_tracing};

pub(crate) use language_model::LanguageModel;
use voxcheck_core::engine::chat;
pub(crate) use voxcheck_core::engine::{Chat, Role, Sampling};

/// llama.cpp, started once and silent.
pub(crate) fn backend() -> &'static LlamaBackend {
    static BACKEND: LazyLock<LlamaBackend> = LazyLock::new(|| {
        send_logs_to_tracing(LogOptions::default().with_logs_enabled(false));
        // The one possible error is that the program around this library has started it already.
        LlamaBackend::init().unwrap_or_else(|_| LlamaBackend {})
    });
    &BACKEND
}
