//! The history's files within the state folder, which may hold other things too.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::error::HistoryError;
use crate::daemon::log::log;

const DATABASE: &str = "history.sqlite3";
const WRITE_AHEAD_LOG: &str = "history.sqlite3-wal";
const SHARED_MEMORY: &str = "history.sqlite3-shm";
const LOCK: &str = "history.lock";
const CALLS: &str = "history-calls";
const UPLOADS: &str = "history-uploads";
const SET_ASIDE: &str = "history-set-aside";
/// About what a typed call and its rows take.
const PROBE_BYTES: usize = 64 << 10;

/// A state folder that this process alone is using.
pub(in crate::daemon) struct HistoryFolder {
    dir: PathBuf,
    _lock: File,
}

impl HistoryFolder {
    /// Takes `dir`, and closes the history's files to other users: they hold what callers and bots
    /// said. The mode of a `dir` that exists is left to its owner.
    pub(super) fn claim(dir: &Path) -> Result<Self, HistoryError> {
        create_private_dir(dir)?;
        let lock = open_private(&dir.join(LOCK))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(HistoryError::Taken);
        }
        let folder = Self { dir: dir.into(), _lock: lock };
        for name in [DATABASE, WRITE_AHEAD_LOG, SHARED_MEMORY, LOCK, CALLS] {
            close_to_others(&dir.join(name))?;
        }
        // SQLite gives its other files the database's mode.
        let is_new = open_private(&folder.database())?.metadata()?.len() == 0;
        let leftover_log = dir.join(WRITE_AHEAD_LOG);
        // Beside an empty database, SQLite would delete a log of results.
        if is_new && leftover_log.metadata().is_ok_and(|found| found.len() > 0) {
            folder.set_aside(&[leftover_log])?;
        }
        remove_dir(&folder.uploads_dir())?;
        create_private_dir(&folder.uploads_dir())?;
        create_private_dir(&folder.calls_dir())?;
        Ok(folder)
    }

    pub(super) fn database(&self) -> PathBuf {
        self.dir.join(DATABASE)
    }

    /// For files that last no longer than this process.
    pub(in crate::daemon) fn uploads_dir(&self) -> PathBuf {
        self.dir.join(UPLOADS)
    }

    pub(super) fn calls_dir(&self) -> PathBuf {
        self.dir.join(CALLS)
    }

    pub(super) fn plan_dir(&self, plan: i64) -> PathBuf {
        self.calls_dir().join(plan.to_string())
    }

    pub(in crate::daemon) fn call_dir(&self, plan: i64, number: u32) -> PathBuf {
        self.plan_dir(plan).join(number.to_string())
    }

    /// Fails if the disk is full or read-only.
    pub(super) fn probe(&self) -> io::Result<()> {
        tempfile::tempfile_in(self.uploads_dir())?.write_all(&[1; PROBE_BYTES])
    }

    /// Moves away the calls of plans that are not `listed`. Their database was lost or replaced,
    /// so they may be all that is left, and a new plan could be given the same number.
    pub(super) fn set_aside_unlisted(&self, listed: &BTreeSet<i64>) -> io::Result<()> {
        let mut unlisted = Vec::new();
        for entry in fs::read_dir(self.calls_dir())? {
            let entry = entry?;
            let plan = entry.file_name().to_str().and_then(|name| name.parse().ok());
            if plan.is_some_and(|plan| !listed.contains(&plan)) {
                unlisted.push(entry.path());
            }
        }
        if unlisted.is_empty() { Ok(()) } else { self.set_aside(&unlisted) }
    }

    fn set_aside(&self, paths: &[PathBuf]) -> io::Result<()> {
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.fZ").to_string();
        let place = self.dir.join(SET_ASIDE).join(time);
        create_private_dir(&place)?;
        for path in paths {
            fs::rename(path, place.join(path.file_name().unwrap_or_default()))?;
        }
        log(&format!("warning: files that the database does not list were moved to {place:?}"));
        Ok(())
    }
}

/// Removes `dir` with all that it holds, if it exists.
pub(super) fn remove_dir(dir: &Path) -> io::Result<()> {
    match fs::remove_dir_all(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

fn create_private_dir(dir: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir)
}

fn open_private(file: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).mode(0o600).open(file)
}

fn close_to_others(path: &Path) -> io::Result<()> {
    let Ok(mode) = path.metadata().map(|found| found.permissions().mode()) else { return Ok(()) };
    if mode & 0o077 == 0 {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(mode & 0o700)).map_err(|error| {
        let why = format!("{path:?} is open to other users: {error}; make the daemon its owner");
        io::Error::new(error.kind(), why)
    })
}
