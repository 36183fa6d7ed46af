//! What leaves the history, and when. A folder goes before its rows, so no kill leaves a call that
//! the database does not list.

use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, params};

use super::error::HistoryError;
use super::folder::{HistoryFolder, remove_dir};
use super::read::{call_bytes, column, database_bytes};

const MOST_LOG_BYTES: i64 = 4 << 20;
/// SQLite's shared memory, and the history's own folders.
const FIXED_BYTES: i64 = 64 << 10;

#[derive(Debug, Clone, Copy)]
pub(in crate::daemon) struct Retention {
    pub(in crate::daemon) age: Duration,
    /// Of all the history's files together.
    pub(in crate::daemon) bytes: i64,
}

impl Retention {
    /// Whether a plan that has kept `kept_bytes` of calls may keep one more of `call_bytes`. No
    /// plan's calls may push out all the other plans.
    pub(in crate::daemon) fn has_room(self, kept_bytes: i64, call_bytes: i64) -> bool {
        kept_bytes < self.bytes / 4 && call_bytes <= self.bytes / 2
    }

    /// The size at which SQLite's write-ahead log is emptied into the database.
    pub(super) fn log_bytes(self) -> i64 {
        (self.bytes / 16).min(MOST_LOG_BYTES)
    }

    /// What the database and the calls may take. The log overshoots by up to one change.
    fn content_bytes(self) -> i64 {
        self.bytes - 2 * self.log_bytes() - FIXED_BYTES
    }
}

/// Removes what is too old, and then what does not fit. Returns whether anything went.
pub(super) fn prune(
    db: &mut Connection,
    folder: &HistoryFolder,
    retention: Retention,
    now: Timestamp,
) -> Result<bool, HistoryError> {
    let changes_before = db.total_changes();
    let change = db.transaction()?;
    let cutoff = now.as_millisecond() - retention.age.as_millis() as i64;
    change.execute("DELETE FROM checks WHERE ended_ms < ?", [cutoff])?;
    remove_plans(&change, folder, "ended_ms < ?", [cutoff])?;

    let limit = retention.content_bytes();
    let mut pruner = Pruner { db: &change, folder, call_bytes: call_bytes(&change)? };
    pruner.remove_oldest_plans(limit)?;
    if pruner.exceeds(limit)? {
        // With some room to spare, a long plan does not come back here after every run.
        let target = limit - limit / 10;
        pruner.remove_calls(target)?;
        pruner.remove_records(target)?;
    }
    change.commit()?;
    Ok(db.total_changes() > changes_before)
}

/// Removes a check's metrics and its ended plans. Returns whether there was such a check.
pub(super) fn forget(
    db: &mut Connection,
    folder: &HistoryFolder,
    check: &str,
) -> Result<bool, HistoryError> {
    let change = db.transaction()?;
    let was_known = change.execute("DELETE FROM checks WHERE name = ?", [check])? > 0;
    remove_plans(&change, folder, "check_name = ? AND ended_ms NOT NULL", [check])?;
    change.commit()?;
    Ok(was_known)
}

fn remove_plans(
    db: &Connection,
    folder: &HistoryFolder,
    filter: &str,
    values: impl Params,
) -> Result<(), HistoryError> {
    let plans = column(db, &format!("DELETE FROM plans WHERE {filter} RETURNING id"), values)?;
    Ok(plans.into_iter().try_for_each(|plan| remove_dir(&folder.plan_dir(plan)))?)
}

/// Makes room within one transaction.
struct Pruner<'a> {
    db: &'a Connection,
    folder: &'a HistoryFolder,
    call_bytes: i64,
}

impl Pruner<'_> {
    fn exceeds(&self, limit: i64) -> Result<bool, HistoryError> {
        Ok(database_bytes(self.db)? + self.call_bytes > limit)
    }

    /// Spares the plan that ended last, and those under way.
    fn remove_oldest_plans(&mut self, limit: i64) -> Result<(), HistoryError> {
        let oldest = "SELECT id, call_bytes FROM plans
                      WHERE ended_ms < (SELECT max(ended_ms) FROM plans) ORDER BY ended_ms LIMIT 1";
        while self.exceeds(limit)?
            && let Some((plan, bytes)) =
                self.db.query_row(oldest, [], |row| <(i64, i64)>::try_from(row)).optional()?
        {
            remove_plans(self.db, self.folder, "id = ?", [plan])?;
            self.call_bytes -= bytes;
        }
        Ok(())
    }

    fn remove_calls(&mut self, limit: i64) -> Result<(), HistoryError> {
        for (plan, number, bytes) in self.least_needed_runs("call_bytes > 0")? {
            if !self.exceeds(limit)? {
                break;
            }
            remove_dir(&self.folder.call_dir(plan, number))?;
            let of_run = "UPDATE runs SET call_bytes = 0 WHERE plan = ? AND number = ?";
            self.db.execute(of_run, params![plan, number])?;
            let of_plan = "UPDATE plans SET call_bytes = call_bytes - ? WHERE id = ?";
            self.db.execute(of_plan, [bytes, plan])?;
            self.call_bytes -= bytes;
        }
        Ok(())
    }

    /// A plan's conclusion, counts and percentiles always stay.
    fn remove_records(&self, limit: i64) -> Result<(), HistoryError> {
        // A plan under way still needs the run's digest. REPLACE frees pages, where UPDATE would
        // leave them half empty.
        let blank = "REPLACE INTO runs SELECT plan, number, is_finished, call_bytes, digest, ''
                     FROM runs WHERE plan = ? AND number = ?";
        let remove = "DELETE FROM runs WHERE plan = ?1 AND number = ?2
                      AND (SELECT ended_ms NOT NULL FROM plans WHERE id = ?1)";
        for (plan, number, _) in self.least_needed_runs("octet_length(record) > 0")? {
            if !self.exceeds(limit)? {
                break;
            }
            if self.db.execute(remove, params![plan, number])? == 0 {
                self.db.execute(blank, params![plan, number])?;
            }
        }
        if self.exceeds(limit)? {
            self.db.execute_batch(
                "UPDATE plans SET ending = json_remove(ending, '$.bench.calls')
                 WHERE ending -> '$.bench.calls' NOT NULL",
            )?;
        }
        Ok(())
    }

    /// The plan, number and call's size of each finished run, those that passed first.
    fn least_needed_runs(&self, filter: &str) -> rusqlite::Result<Vec<(i64, u32, i64)>> {
        let query = format!(
            "SELECT plan, number, call_bytes FROM runs WHERE is_finished AND {filter}
             ORDER BY digest ->> 'status' != 'passed', plan, number DESC"
        );
        self.db.prepare(&query)?.query_map([], |row| row.try_into())?.collect()
    }
}
