//! llama.cpp: any GGUF, through its own chat template.
//!
//! A [`LanguageModel`] weighs the ways in which a [`Chat`] could go on, and a [`Writer`] writes
//! one. The words of a chat are always plain text: only the template makes special tokens.

mod context;
mod language_model;
mod library;
mod template;
mod weighing;
mod weights;

pub(crate) use language_model::LanguageModel;
pub(crate) use library::backend;
use voxcheck_core::engine::chat;
pub(crate) use voxcheck_core::engine::{Chat, Role, Sampling};
