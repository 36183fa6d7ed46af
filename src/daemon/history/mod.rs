//! Every plan that the daemon has seen, in SQLite, with each kept call in a folder beside it.
//!
//! A run is committed before its client hears the outcome, so a kill loses none that finished.

mod read;
mod retention;
mod schema;
#[cfg(test)]
mod tests;

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

pub(super) use read::PlanRow;
pub(super) use retention::Retention;

use super::api::Ending;
use super::lock;
use crate::report::metrics::{CheckResult, Metrics, RunDigest};
use crate::report::record_line;
use crate::scenario::Measure;
use crate::suite::{Conclusion, RunId, RunResult, Tally};

const DATABASE: &str = "history.sqlite3";
/// What a plan's row and its places in the indexes are taken to weigh, beyond its texts.
const ROW_BYTES: i64 = 256;
const MOST_LATENCIES: usize = 500;
const MOST_REASON_BYTES: usize = 2000;

#[derive(Debug, thiserror::Error)]
pub(super) enum HistoryError {
    #[error("{0}")]
    Database(#[from] rusqlite::Error),
    #[error("{0}")]
    File(#[from] io::Error),
    #[error("an entry is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
    #[error("its schema is version {0}, from a newer voxcheck; upgrade, or name another folder")]
    Newer(u32),
    #[error("another daemon is using it; name another folder with --state-dir")]
    Taken,
}

#[derive(Clone, Copy)]
pub(super) enum Stage {
    /// Not shown unless its plan ends without it having finished.
    Begun,
    Finished {
        call_bytes: i64,
    },
}

/// What a list or a trend shows of a plan that has ended.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PlanSummary {
    pub(super) conclusion: Conclusion,
    pub(super) reason: Option<String>,
    pub(super) total: Tally,
    /// In order; of very many, an even sample.
    pub(super) voice_to_voice_ms: Vec<f64>,
}

pub(super) struct History {
    dir: PathBuf,
    retention: Retention,
    writer: Mutex<Connection>,
    /// Apart, so that no page holds up a call.
    reader: Mutex<Connection>,
    _lock: File,
}

impl History {
    /// Takes `dir` for this process, and puts in order what a killed one left.
    pub(super) fn open(dir: &Path, retention: Retention) -> Result<Self, HistoryError> {
        // It holds what callers and bots said.
        DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
        let guard = File::create(dir.join("history.lock"))?;
        if let Err(TryLockError::WouldBlock) = guard.try_lock() {
            return Err(HistoryError::Taken);
        }
        let mut writer = Connection::open(dir.join(DATABASE))?;
        // With NORMAL, no commit waits for the disk, and only a power cut can undo the last few.
        writer.execute_batch(
            "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
             PRAGMA journal_size_limit = 4194304; PRAGMA foreign_keys = ON;",
        )?;
        schema::migrate(&mut writer, schema::STEPS)?;
        let reader = Connection::open(dir.join(DATABASE))?.into();
        let history =
            Self { dir: dir.into(), retention, writer: writer.into(), reader, _lock: guard };
        history.recover()?;
        Ok(history)
    }

    fn recover(&self) -> Result<(), HistoryError> {
        let open = ids(&lock(&self.writer), "SELECT id FROM plans WHERE ended_ms IS NULL", [])?;
        let reason = "the daemon stopped before the plan had ended";
        for id in open {
            self.end(
                id,
                &Ending::new(Conclusion::Undecided, Some(reason.into())),
                Timestamp::now(),
            )?;
        }
        remove_folder(&self.scratch_dir())?;
        fs::create_dir(self.scratch_dir())?;
        self.remove_stray_calls()
    }

    /// For files that last no longer than this process.
    pub(super) fn scratch_dir(&self) -> PathBuf {
        self.dir.join("history-uploads")
    }

    fn calls_dir(&self) -> PathBuf {
        self.dir.join("history-calls")
    }

    fn plan_dir(&self, plan: i64) -> PathBuf {
        self.calls_dir().join(plan.to_string())
    }

    pub(super) fn call_dir(&self, plan: i64, number: u32) -> PathBuf {
        self.plan_dir(plan).join(number.to_string())
    }

    /// Returns the new plan's number, which no other has had.
    pub(super) fn begin(&self, check: &str, now: Timestamp) -> Result<i64, HistoryError> {
        let db = lock(&self.writer);
        let insert = "INSERT INTO plans (check_name, started_ms) VALUES (?, ?)";
        db.execute(insert, params![check, now.as_millisecond()])?;
        Ok(db.last_insert_rowid())
    }

    /// Adds a run, or replaces what is known of it.
    pub(super) fn put_run(
        &self,
        plan: i64,
        number: u32,
        id: &RunId,
        result: &RunResult,
        stage: Stage,
    ) -> Result<(), HistoryError> {
        let (is_finished, call_bytes) = match stage {
            Stage::Begun => (false, 0),
            Stage::Finished { call_bytes } => (true, call_bytes),
        };
        let digest = serde_json::to_string(&RunDigest::new(&result.outcome))?;
        let record = record_line(id, result);
        lock(&self.writer).execute(
            "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
             SET is_finished = ?3, call_bytes = max(call_bytes, ?4), digest = ?5, record = ?6",
            params![plan, number, is_finished, call_bytes, digest, record.trim_end()],
        )?;
        Ok(())
    }

    /// Ends a plan and adds it to its check's metrics, both or neither.
    pub(super) fn end(
        &self,
        plan: i64,
        ending: &Ending,
        now: Timestamp,
    ) -> Result<(), HistoryError> {
        let mut db = lock(&self.writer);
        let change = db.transaction()?;
        let cut_short = "SELECT number FROM runs WHERE plan = ? AND NOT is_finished";
        for number in ids(&change, cut_short, [plan])? {
            remove_folder(&self.call_dir(plan, number as u32))?;
        }
        change.execute(
            "UPDATE runs SET is_finished = 1 WHERE plan = ? AND NOT is_finished",
            [plan],
        )?;
        let runs = change
            .prepare("SELECT digest FROM runs WHERE plan = ?")?
            .query_and_then([plan], |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?))?
            .collect::<Result<Vec<RunDigest>, HistoryError>>()?;
        let summary = serde_json::to_string(&PlanSummary::new(ending, &runs))?;
        let (check, started_ms): (String, i64) = change.query_row(
            "UPDATE plans SET ended_ms = ?2, summary = ?3, ending = ?4,
                 bytes = ?5 + octet_length(?3) + octet_length(?4) + (
                     SELECT coalesce(sum(call_bytes + octet_length(digest) + octet_length(record)), 0)
                     FROM runs WHERE plan = ?1)
             WHERE id = ?1 RETURNING check_name, started_ms",
            params![plan, now.as_millisecond(), summary, serde_json::to_string(ending)?, ROW_BYTES],
            |row| row.try_into(),
        )?;

        let earlier = "SELECT metrics FROM checks WHERE name = ?";
        let earlier: Option<String> =
            change.query_row(earlier, [&check], |row| row.get(0)).optional()?;
        let mut metrics = Metrics::default();
        read_metrics(&mut metrics, &earlier.unwrap_or_default())?;
        let took_ms = (now.as_millisecond() - started_ms).max(0) as u64;
        metrics.add(&CheckResult {
            check: &check,
            conclusion: ending.conclusion,
            ended_at: now,
            duration: Duration::from_millis(took_ms),
            runs: &runs,
        });
        let totals = params![check, now.as_millisecond(), metrics.render()];
        change.execute("INSERT OR REPLACE INTO checks VALUES (?, ?, ?)", totals)?;
        Ok(change.commit()?)
    }
}

impl PlanSummary {
    fn new(ending: &Ending, runs: &[RunDigest]) -> Self {
        let mut total = Tally { not_run: ending.not_run, ..Tally::default() };
        runs.iter().for_each(|run| total.count(Some(run.status)));
        let mut all =
            Vec::from_iter(runs.iter().flat_map(|it| it.values_ms(Measure::VoiceToVoice)));
        all.sort_by(f64::total_cmp);
        let stride = all.len().div_ceil(MOST_LATENCIES).max(1);
        let clip = |text: &str| text[..text.floor_char_boundary(MOST_REASON_BYTES)].to_owned();
        Self {
            conclusion: ending.conclusion,
            reason: ending.reason.as_deref().map(clip),
            total,
            voice_to_voice_ms: all.into_iter().skip(stride - 1).step_by(stride).collect(),
        }
    }
}

fn ids(db: &Connection, query: &str, values: impl rusqlite::Params) -> rusqlite::Result<Vec<i64>> {
    db.prepare(query)?.query_map(values, |row| row.get(0))?.collect()
}

fn read_metrics(metrics: &mut Metrics, text: &str) -> io::Result<()> {
    metrics.read(text).map_err(|_| io::Error::other("a check's metrics are damaged"))
}

fn remove_folder(dir: &Path) -> io::Result<()> {
    match fs::remove_dir_all(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
