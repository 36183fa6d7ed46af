//! llama.cpp: any GGUF, through its own chat template.
//!
//! A [`Weigher`] weighs the ways in which a [`Chat`] could go on, and a writer writes one. The
//! words of a chat are always plain text: only the template makes special tokens.

mod company;
mod context;
mod lanes;
mod language_model;
mod template;
mod trial;
mod weighing;
mod weights;

pub(crate) use language_model::LanguageModel;
pub(crate) use trial::logits_of_random_model;
use voxcheck_core::engine::chat;
pub(crate) use voxcheck_core::engine::{Chat, Role, Sampling};
pub(crate) use weighing::Weigher;

/// The most tokens that a judge's two contexts hold together.
pub(super) const MOST_TOKENS_HELD: usize = context::MAX_TOKENS + lanes::CELLS;
