//! Why the history could not be read or written, and what mends that.

use std::io;

use rusqlite::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub(in crate::daemon) enum HistoryError {
    #[error("{0}")]
    Database(rusqlite::Error),
    #[error("{0}")]
    File(#[from] io::Error),
    #[error(
        "history.sqlite3 is damaged ({0}). With the daemon stopped, move history.sqlite3* to \
         another folder, and put a backup in its place if you have one. Without one the daemon \
         starts a new history, and keeps the old calls in history-set-aside"
    )]
    Corrupt(String),
    #[error("an entry is damaged: {0}")]
    DamagedEntry(#[from] serde_json::Error),
    #[error("its schema is version {0}, from a newer voxcheck; upgrade, or name another folder")]
    Newer(u32),
    #[error("another daemon is using it; name another folder with --state-dir")]
    Taken,
}

impl From<rusqlite::Error> for HistoryError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Corrupt(error.to_string())
            }
            _ => Self::Database(error),
        }
    }
}
