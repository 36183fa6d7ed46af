//! The run folder: it holds one run, never a mixture.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::ending::{PlanEnding, SUMMARY};
use super::results::{RESULTS, saved_runs};
use super::{FileKind, ForeignFile, WriteError};
use crate::store::bench::BENCH;
use crate::store::call_folder::{self, OUTCOME, TIMELINE};
use crate::store::whole_file;
use crate::suite::Conclusion;

pub(super) const JUNIT: &str = "junit.xml";
pub(super) const PAGE: &str = "report.html";
/// The files that are written when a run ends.
const CLOSING_FILES: [(&str, FileKind); 4] = [
    (JUNIT, FileKind::Junit),
    (BENCH, FileKind::Bench),
    (SUMMARY, FileKind::Summary),
    (PAGE, FileKind::Page),
];
const CALLS: &str = "calls";
const LOGS: &str = "logs";
const RECORDINGS: &str = "recordings";

/// Why a folder cannot take a run.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FolderError {
    #[error("{0:?} holds an earlier run; name another folder, or pass --overwrite to replace it")]
    Taken(PathBuf),
    #[error("another voxcheck is writing to {0:?}; name another folder")]
    Busy(PathBuf),
    #[error(transparent)]
    Foreign(#[from] ForeignFile),
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// A folder that this run has to itself.
pub(crate) struct RunFolder {
    dir: PathBuf,
    /// Locked for as long as the run lasts.
    results: File,
}

impl RunFolder {
    /// Takes `dir`. With `overwrite`, the files of an earlier run in it are removed, and no others.
    pub(crate) fn claim(dir: &Path, overwrite: bool) -> Result<Self, FolderError> {
        let folder = Self::lock(dir)?;
        if folder.holds_a_run() {
            if !overwrite {
                return Err(FolderError::Taken(folder.dir));
            }
            folder.remove_earlier_run().map_err(WriteError::at(dir))?;
        }
        Ok(folder)
    }

    /// Takes `dir` with its calls, if its plan never ended and `are_ours` says so of them. Their
    /// results are then to be written again.
    pub(crate) fn resume(
        dir: &Path,
        are_ours: impl FnOnce(&[PathBuf]) -> bool,
    ) -> Result<Option<Self>, FolderError> {
        let folder = Self::lock(dir)?;
        let results = saved_runs(dir).ok().flatten().map_or(0, |runs| runs.len());
        let ending = PlanEnding::open(dir, results).ok().flatten();
        let has_ended = ending.is_some_and(|it| it.conclusion != Conclusion::Interrupted);
        if has_ended || !are_ours(&folder.saved_calls()) {
            return Ok(None);
        }
        let closing = CLOSING_FILES.map(|(name, _)| dir.join(name));
        let removed = closing.iter().filter(|file| file.is_file()).try_for_each(fs::remove_file);
        removed.and_then(|()| folder.results.set_len(0)).map_err(WriteError::at(dir))?;
        Ok(Some(folder))
    }

    fn lock(dir: &Path) -> Result<Self, FolderError> {
        for (name, kind) in CLOSING_FILES.into_iter().chain([(RESULTS, FileKind::Results)]) {
            kind.check_replaceable(&dir.join(name))?;
        }
        fs::create_dir_all(dir).map_err(WriteError::at(dir))?;
        let path = dir.join(RESULTS);
        let results =
            File::options().append(true).create(true).open(&path).map_err(WriteError::at(&path))?;
        // A file system without locks loses only this guard.
        if let Err(TryLockError::WouldBlock) = results.try_lock() {
            return Err(FolderError::Busy(dir.to_owned()));
        }
        Ok(Self { dir: dir.to_owned(), results })
    }

    /// Takes a new folder under `base`, named for the time in UTC.
    pub(crate) fn claim_new(base: &Path) -> Result<Self, FolderError> {
        let stamp = jiff::Timestamp::now().strftime("%Y%m%d_%H%M%S").to_string();
        let mut dir = base.join(&stamp);
        let mut count = 1;
        loop {
            match Self::claim(&dir, false) {
                Err(FolderError::Taken(_) | FolderError::Busy(_)) => count += 1,
                other => return other,
            }
            dir = base.join(format!("{stamp}_{count}"));
        }
    }

    pub(super) fn dir(&self) -> &Path {
        &self.dir
    }

    pub(crate) fn calls_dir(&self) -> PathBuf {
        self.dir.join(CALLS)
    }

    pub(crate) fn logs_dir(&self) -> PathBuf {
        self.dir.join(LOGS)
    }

    pub(crate) fn recordings_dir(&self) -> PathBuf {
        self.dir.join(RECORDINGS)
    }

    /// Adds a whole line or nothing, so that a full disk leaves the file readable.
    pub(super) fn append_result(&mut self, line: &str) -> Result<(), WriteError> {
        let append = |mut file: &File| {
            let length = file.metadata()?.len();
            file.write_all(line.as_bytes()).inspect_err(|_| drop(file.set_len(length)))
        };
        append(&self.results).map_err(WriteError::at(&self.dir.join(RESULTS)))
    }

    pub(super) fn write_junit(&self, report: &quick_junit::Report) -> Result<(), WriteError> {
        let path = self.dir.join(JUNIT);
        let xml = report.to_string().map_err(io::Error::other);
        xml.and_then(|xml| whole_file::write(&path, xml)).map_err(WriteError::at(&path))
    }

    fn holds_a_run(&self) -> bool {
        self.results.metadata().is_ok_and(|results| results.len() > 0)
            || CLOSING_FILES.iter().any(|(name, _)| self.dir.join(name).exists())
            || !self.saved_calls().is_empty()
    }

    /// The folders under `calls/` that hold a call, whole or cut short.
    fn saved_calls(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.calls_dir()).into_iter().flatten().flatten();
        let is_call =
            |dir: &PathBuf| [TIMELINE, OUTCOME].iter().any(|name| dir.join(name).exists());
        entries.map(|entry| entry.path()).filter(is_call).collect()
    }

    fn remove_earlier_run(&self) -> io::Result<()> {
        let runs = saved_runs(&self.dir).ok().flatten().unwrap_or_default();
        // Only the last two parts of a listed path are believed: the folder may have been moved,
        // and nothing outside it may be named.
        let own_file = |listed: &PathBuf| {
            let folder = [LOGS, RECORDINGS]
                .into_iter()
                .find(|name| listed.parent().is_some_and(|it| it.ends_with(name)))?;
            Some(self.dir.join(folder).join(listed.file_name()?))
        };
        let listed = runs.iter().flat_map(|run| run.artifacts.values()).filter_map(own_file);
        let files = listed.chain(CLOSING_FILES.map(|(name, _)| self.dir.join(name)));
        files.filter(|file| file.is_file()).try_for_each(fs::remove_file)?;

        // A whole call that the results do not list is a copy that the user made.
        let calls: HashSet<_> =
            runs.iter().filter_map(|run| run.call.as_ref()?.file_name()).collect();
        for dir in self.saved_calls() {
            let is_cut_short = !dir.join(OUTCOME).exists()
                && FileKind::Timeline.check_replaceable(&dir.join(TIMELINE)).is_ok();
            if is_cut_short || dir.file_name().is_some_and(|name| calls.contains(name)) {
                call_folder::remove(&dir)?;
            }
        }
        self.results.set_len(0)
    }
}
