//! The errors of the model store.

use std::io;
use std::path::{Path, PathBuf};

use crate::text::printable;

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

/// Adds the path to an I/O error, unless that only carries the failure of a download.
pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> ModelError {
    move |error| {
        error.downcast().unwrap_or_else(|source| ModelError::Io { path: path.into(), source })
    }
}
