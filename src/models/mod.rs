//! The model store: what can be installed, how it gets here, and whether it is whole.
//!
//! The catalogue names each model's source. `pull` downloads and converts one in a work folder,
//! and the store publishes the result with a single rename.

mod archive;
mod catalogue;
mod checksum;
mod convert;
mod download;
mod pull;
mod staging;
mod store;
mod wheel;

use std::io;
use std::path::{Path, PathBuf};

use crate::text::printable;
pub(crate) use archive::{export, import};
pub use catalogue::Profile;
pub(crate) use catalogue::{ESPEAK_DATA, Kind, Model, ONNX_RUNTIME, SILERO, catalogue};
pub(crate) use checksum::{sha256_hex, sha256_of_file};
pub(crate) use download::Hub;
pub(crate) use pull::{Pulled, pull};
pub(crate) use store::{Absence, Installed, Store};

/// Why the store could not do as asked.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ModelError {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("could not download {file}: {reason}")]
    Download { file: String, reason: String },
    #[error("{file} arrived with the checksum {found}, not {expected}; it was deleted")]
    Checksum { file: String, expected: String, found: String },
    #[error("could not convert {model}: {source}")]
    Convert { model: String, source: io::Error },
    #[error("cannot import {}: {}; the store is unchanged", path.display(), printable(&reason.to_string()))]
    Archive { path: PathBuf, reason: io::Error },
}

/// Adds the path to an I/O error.
fn at(path: &Path) -> impl FnOnce(io::Error) -> ModelError {
    move |source| ModelError::Io { path: path.to_owned(), source }
}
