//! The database's tables, and the steps from any earlier form of them.

use rusqlite::Connection;

use super::error::HistoryError;

/// The schema's version is the number of steps taken. A step is never edited: add one.
pub(super) const STEPS: &[&str] = &[
    "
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
",
    // A plan's size becomes that of its calls alone, since the database is now measured whole. Its
    // summary gains the percentiles of its report: a bench's own, or else those of all its turns.
    "
    ALTER TABLE plans RENAME bytes TO call_bytes;
    CREATE INDEX plans_by_check_and_end ON plans (check_name, ended_ms);
    UPDATE plans
    SET call_bytes = (SELECT coalesce(sum(runs.call_bytes), 0) FROM runs WHERE plan = plans.id);
    UPDATE plans SET summary = json_set(summary, '$.latency', json(CASE
        WHEN ending ->> '$.bench.summary.voice_to_voice_ms.count' > 0
        THEN ending -> '$.bench.summary.voice_to_voice_ms'
        WHEN ending ->> '$.bench.summary.tool_turns.voice_to_voice_ms.count' > 0
        THEN ending -> '$.bench.summary.tool_turns.voice_to_voice_ms'
        ELSE (
            SELECT json_object(
                'count', turns,
                'p50', max(ms) FILTER (WHERE place = (turns * 50 + 99) / 100),
                'p95', max(ms) FILTER (WHERE place = (turns * 95 + 99) / 100))
            FROM (
                SELECT value ->> 1 AS ms, row_number() OVER (ORDER BY value ->> 1) AS place,
                    count(*) OVER () AS turns
                FROM runs, json_each(digest, '$.latencies_ms')
                WHERE plan = plans.id AND value ->> 0 = 'voice_to_voice_ms')
            GROUP BY turns)
        END))
    WHERE summary NOT NULL;
",
];

/// Takes all the steps that `db` lacks, or none of them.
pub(super) fn migrate(db: &mut Connection, steps: &[&str]) -> Result<(), HistoryError> {
    let change = db.transaction()?;
    let version: u32 = change.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let lacking = steps.get(version as usize..).ok_or(HistoryError::Newer(version))?;
    if lacking.is_empty() {
        return Ok(());
    }
    for step in lacking {
        change.execute_batch(step)?;
    }
    change.pragma_update(None, "user_version", steps.len() as u32)?;
    Ok(change.commit()?)
}
