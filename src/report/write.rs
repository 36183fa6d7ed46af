//! Writing to a file or a standard stream, and the error when that fails.

use std::io::{self, Write};
use std::path::Path;

use rustix::fs::{FileType, fstat};

/// Output that could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {target}: {source}")]
pub(crate) struct WriteError {
    target: String,
    source: io::Error,
}

impl WriteError {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        let target = format!("{path:?}");
        |source| Self { target, source }
    }

    /// Whether the disk had no room, where a path is otherwise the likelier fault.
    pub(crate) fn is_lack_of_room(error: &io::Error) -> bool {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
    }
}

/// Writes `text` to standard output or error. A reader that has left is no fault.
pub(crate) fn print(mut stream: impl Write, text: &str) -> Result<(), WriteError> {
    crate::activity::break_silence();
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(source) if !has_reader_left(&source) => {
            Err(WriteError { target: "the output".to_owned(), source })
        }
        _ => Ok(()),
    }
}

/// A pipe that `head` has closed is broken. A terminal that is gone gives the error of a bad disk,
/// so that one counts only if standard output is on no disk.
fn has_reader_left(error: &io::Error) -> bool {
    let is_on_disk =
        || fstat(io::stdout()).is_ok_and(|it| FileType::from_raw_mode(it.st_mode).is_file());
    error.kind() == io::ErrorKind::BrokenPipe
        || (error.raw_os_error() == Some(libc::EIO) && !is_on_disk())
}
