//! Converts the makers' safetensors into the files that whisper.cpp and llama.cpp read.
//!
//! Weights stream through a few rows at a time, so memory does not grow with the model.

mod encoding;
mod gguf;
mod llama;
#[cfg(test)]
pub(crate) mod random;
mod tensors;
pub(crate) mod trial;
mod whisper;

use std::path::Path;
use std::{fs, io};

use serde::de::DeserializeOwned;

pub(crate) use llama::Quantization;
pub(super) use llama::Recipe as LlamaRecipe;
pub(super) use tensors::{Tensor, read_tensor_list};
pub(super) use whisper::convert as whisper;

fn read_json<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

/// Applies each replacement in turn.
fn renamed(name: &str, replacements: &[(&str, &str)]) -> String {
    replacements.iter().fold(name.to_owned(), |name, (old, new)| name.replace(old, new))
}
