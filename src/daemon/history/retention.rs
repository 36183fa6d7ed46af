//! What leaves the history, and when. Rows go before folders, so a kill leaves only strays.

use std::fs;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Connection;

use super::{History, HistoryError, ids, remove_folder};
use crate::daemon::lock;

#[derive(Debug, Clone, Copy)]
pub(in crate::daemon) struct Retention {
    pub(in crate::daemon) age: Duration,
    pub(in crate::daemon) bytes: i64,
}

impl History {
    /// Past this, a plan's further calls are not kept, so that it cannot push out all the others.
    pub(in crate::daemon) fn most_bytes_of_a_plan(&self) -> i64 {
        self.retention.bytes / 4
    }

    /// Removes plans that are too old, then the oldest until the rest fit. Size spares the newest.
    pub(in crate::daemon) fn prune(&self, now: Timestamp) -> Result<(), HistoryError> {
        let cutoff = now.as_millisecond() - self.retention.age.as_millis() as i64;
        let mut db = lock(&self.writer);
        let change = db.transaction()?;
        change.execute("DELETE FROM checks WHERE ended_ms < ?", [cutoff])?;
        let mut gone = ids(&change, "DELETE FROM plans WHERE ended_ms < ? RETURNING id", [cutoff])?;
        let mut excess = total_bytes(&change)? - self.retention.bytes;
        let mut oldest = change.prepare(
            "DELETE FROM plans WHERE id = (
                 SELECT id FROM plans WHERE ended_ms < (SELECT max(ended_ms) FROM plans)
                 ORDER BY ended_ms LIMIT 1)
             RETURNING id, bytes",
        )?;
        while excess > 0
            && let Some(row) = oldest.query([])?.next()?
        {
            gone.push(row.get(0)?);
            excess -= row.get::<_, i64>(1)?;
        }
        drop(oldest);
        change.commit()?;
        drop(db);
        self.remove_calls(gone)
    }

    /// Removes a check's metrics and its ended plans. Returns whether there was such a check.
    pub(in crate::daemon) fn forget(&self, check: &str) -> Result<bool, HistoryError> {
        let mut db = lock(&self.writer);
        let change = db.transaction()?;
        let was_known = change.execute("DELETE FROM checks WHERE name = ?", [check])? > 0;
        let ended = "DELETE FROM plans WHERE check_name = ? AND ended_ms NOT NULL RETURNING id";
        let gone = ids(&change, ended, [check])?;
        change.commit()?;
        drop(db);
        self.remove_calls(gone).map(|()| was_known)
    }

    pub(super) fn remove_stray_calls(&self) -> Result<(), HistoryError> {
        let kept = ids(&lock(&self.writer), "SELECT id FROM plans ORDER BY id", [])?;
        let entries = fs::read_dir(self.calls_dir()).into_iter().flatten().flatten();
        let found = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        self.remove_calls(found.filter(|id| kept.binary_search(id).is_err()).collect())
    }

    fn remove_calls(&self, plans: Vec<i64>) -> Result<(), HistoryError> {
        Ok(plans.into_iter().try_for_each(|id| remove_folder(&self.plan_dir(id)))?)
    }
}

pub(super) fn total_bytes(db: &Connection) -> rusqlite::Result<i64> {
    db.query_row("SELECT coalesce(sum(bytes), 0) FROM plans", [], |row| row.get(0))
}
