//! The database's tables, and the steps from any earlier form of them.

use rusqlite::Connection;

use super::HistoryError;

/// The schema's version is the number of steps taken. A step is never edited: add one.
pub(super) const STEPS: &[&str] = &["
    CREATE TABLE plans (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        check_name TEXT NOT NULL,
        started_ms INTEGER NOT NULL,
        ended_ms INTEGER,
        bytes INTEGER NOT NULL DEFAULT 0,
        summary TEXT,
        ending TEXT
    ) STRICT;
    CREATE INDEX plans_by_check ON plans (check_name, id);
    CREATE INDEX plans_by_end ON plans (ended_ms, bytes);
    CREATE TABLE runs (
        plan INTEGER NOT NULL REFERENCES plans ON DELETE CASCADE,
        number INTEGER NOT NULL,
        is_finished INTEGER NOT NULL,
        call_bytes INTEGER NOT NULL,
        digest TEXT NOT NULL,
        record TEXT NOT NULL,
        PRIMARY KEY (plan, number)
    ) STRICT;
    CREATE TABLE checks (
        name TEXT PRIMARY KEY,
        ended_ms INTEGER NOT NULL,
        metrics TEXT NOT NULL
    ) STRICT;
"];

/// Takes all the steps that `db` lacks, or none of them.
pub(super) fn migrate(db: &mut Connection, steps: &[&str]) -> Result<(), HistoryError> {
    let change = db.transaction()?;
    let version: u32 = change.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let lacking = steps.get(version as usize..).ok_or(HistoryError::Newer(version))?;
    for step in lacking {
        change.execute_batch(step)?;
    }
    change.pragma_update(None, "user_version", steps.len() as u32)?;
    Ok(change.commit()?)
}
