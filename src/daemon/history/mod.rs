//! Every plan that the daemon has seen, in SQLite, with each kept call in a folder beside it.
//!
//! A run is committed before its client hears the outcome, so a kill loses none that finished.

mod check_state;
mod error;
mod folder;
mod read;
mod retention;
mod schema;
mod summary;
#[cfg(test)]
mod tests;
mod unsaved;
mod write;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Connection;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;

pub(super) use check_state::CheckState;
pub(super) use error::HistoryError;
pub(super) use read::{PlanRow, Reader};
pub(super) use retention::Retention;
pub(super) use write::{EndedPlan, RunStage};

use super::api::PlanResult;
use super::lock::lock;
use crate::suite::{Conclusion, RunId, RunResult};
use check_state::RESULTS_FOR_INTERVAL;
use folder::HistoryFolder;
use unsaved::Unsaved;
use write::RunRow;

const PAGE_BYTES: i64 = 4096;
/// How long a write waits for another program, such as a backup, to let go of the database.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct History {
    writer: Mutex<Connection>,
    /// A run or an end that fails to be written stays here, and is tried again. Lock this before
    /// `writer`.
    unsaved: Mutex<Unsaved>,
    pub(super) retention: Retention,
    /// Dropped last, since it holds the lock on the state folder.
    pub(super) folder: HistoryFolder,
}

impl History {
    /// Takes `dir` for this process, and puts in order what a killed one left.
    pub(super) fn open(dir: &Path, retention: Retention) -> Result<Self, HistoryError> {
        let folder = HistoryFolder::claim(dir)?;
        let mut db = open_if_sound(&folder.database())?;
        let log_bytes = retention.log_bytes();
        // With NORMAL, no commit waits for the disk, and only a power cut can undo the last few.
        db.execute_batch(&format!(
            "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
             PRAGMA journal_size_limit = {log_bytes}; PRAGMA wal_autocheckpoint = {};
             PRAGMA foreign_keys = ON;",
            log_bytes / PAGE_BYTES
        ))?;
        schema::migrate(&mut db, schema::STEPS)?;
        let listed = read::column(&db, "SELECT id FROM plans", [])?;
        folder.set_aside_unlisted(&BTreeSet::from_iter(listed))?;

        let history = Self { writer: db.into(), unsaved: Mutex::default(), retention, folder };
        let unended = history.reader()?.unended()?;
        for PlanRow { id, check, started_at, .. } in unended {
            let reason = "the daemon stopped before the plan had ended".to_owned();
            let result = PlanResult::new(Conclusion::Undecided, Some(reason));
            let ended_at = Timestamp::now();
            history.end(EndedPlan { id: Some(id), check, started_at, ended_at, result })?;
        }
        Ok(history)
    }

    pub(super) fn reader(&self) -> Result<Reader, HistoryError> {
        Reader::open(&self.folder.database())
    }

    /// Returns the new plan's number, which no other has had.
    pub(super) fn begin(&self, check: &str, now: Timestamp) -> Result<i64, HistoryError> {
        write::begin(&lock(&self.writer), check, now)
    }

    /// Adds a run, or replaces what is known of it.
    pub(super) fn put_run(
        &self,
        plan: i64,
        number: u32,
        id: &RunId,
        result: &RunResult,
        stage: RunStage,
    ) -> Result<(), HistoryError> {
        let (run, mut unsaved) =
            (RunRow::new(plan, number, id, result, stage)?, lock(&self.unsaved));
        unsaved.add_run(run);
        unsaved.save_runs(&mut lock(&self.writer), plan)
    }

    pub(super) fn end(&self, plan: EndedPlan) -> Result<(), HistoryError> {
        let (check, mut unsaved) = (plan.check.clone(), lock(&self.unsaved));
        unsaved.add_plan(plan);
        unsaved.save_plans(&mut lock(&self.writer), &self.folder, &check)
    }

    /// Writes the plans that wait in memory, and fails if one is left or the disk takes no more.
    pub(super) fn check_writable(&self) -> Result<(), HistoryError> {
        let (mut unsaved, mut saved) = (lock(&self.unsaved), Ok(()));
        for check in unsaved.checks() {
            saved = saved.and(unsaved.save_plans(&mut lock(&self.writer), &self.folder, &check));
        }
        drop(unsaved);
        saved.and_then(|()| Ok(self.folder.probe()?))
    }

    /// Every check that has a result, by name. Results that wait in memory count too.
    pub(super) fn checks(&self, now: Timestamp) -> Result<Vec<CheckState>, HistoryError> {
        let (unsaved, reader) = (lock(&self.unsaved), self.reader()?);
        let mut names = BTreeSet::from_iter(reader.check_names()?);
        names.extend(unsaved.checks());
        let state = |name: String| {
            let mut metrics = reader.metrics(&name)?;
            for plan in unsaved.plans_of(&name) {
                metrics.add(&plan.for_metrics(&[]));
            }
            let end_times = reader.end_times(&name, RESULTS_FOR_INTERVAL)?;
            Ok(CheckState::new(name, metrics, &end_times, now))
        };
        names.into_iter().map(state).collect()
    }

    /// Brings the history within its age and its size.
    pub(super) fn prune(&self, now: Timestamp) -> Result<(), HistoryError> {
        let mut db = lock(&self.writer);
        if retention::prune(&mut db, &self.folder, self.retention, now)? {
            // The files shrink only at a checkpoint.
            checkpoint(&db)?;
        }
        Ok(())
    }

    /// Leaves all that is known in the database's main file, for a daemon that is about to exit.
    pub(super) fn flush(&self) -> Result<(), HistoryError> {
        self.check_writable().and(checkpoint(&lock(&self.writer)))
    }

    /// Removes a check's metrics and its ended plans. Returns whether there was such a check.
    pub(super) fn forget(&self, check: &str) -> Result<bool, HistoryError> {
        retention::forget(&mut lock(&self.writer), &self.folder, check)
    }
}

/// Empties the write-ahead log into the database, unless a reader is in the way.
fn checkpoint(db: &Connection) -> Result<(), HistoryError> {
    db.busy_timeout(Duration::ZERO)?;
    let emptied = db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    Ok(db.busy_timeout(BUSY_TIMEOUT).and(emptied)?)
}

/// Opens the database, or refuses a damaged one without writing to it.
fn open_if_sound(database: &Path) -> Result<Connection, HistoryError> {
    let db = Connection::open(database)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let finding: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if finding != "ok" {
        return Err(HistoryError::Corrupt(finding.lines().last().unwrap_or_default().into()));
    }
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    Ok(db)
}
