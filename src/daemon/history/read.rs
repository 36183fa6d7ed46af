//! The history, read back.

use std::io;
use std::path::Path;

use jiff::Timestamp;
use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, params};
use serde::Serialize;

use super::error::HistoryError;
use super::summary::PlanSummary;
use crate::daemon::api::PlanResult;
use crate::report::metrics::{Metrics, RunDigest};

const PLANS: &str = "SELECT id, check_name, started_ms, ended_ms, summary FROM plans";
/// The runs of one plan that can be shown.
const SHOWN_RUNS: &str = "FROM runs WHERE plan = ? AND is_finished AND octet_length(record) > 0";

#[derive(Debug, Serialize)]
pub(in crate::daemon) struct PlanRow {
    pub(in crate::daemon) id: i64,
    pub(in crate::daemon) check: String,
    pub(in crate::daemon) started_at: Timestamp,
    pub(in crate::daemon) ended_at: Option<Timestamp>,
    #[serde(flatten)]
    pub(in crate::daemon) summary: Option<PlanSummary>,
}

impl PlanRow {
    fn read(row: &Row) -> Result<Self, HistoryError> {
        let (id, check, started_ms, ended_ms, summary): (_, _, _, Option<i64>, Option<String>) =
            row.try_into()?;
        let summary = summary.map(|json| serde_json::from_str(&json)).transpose()?;
        Ok(Self { id, check, started_at: time(started_ms), ended_at: ended_ms.map(time), summary })
    }
}

/// The history at one moment. Each reader has a connection of its own, so that no page holds up a
/// call or a scrape.
pub(in crate::daemon) struct Reader(Connection);

impl Reader {
    pub(super) fn open(database: &Path) -> Result<Self, HistoryError> {
        let db = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        db.execute_batch("BEGIN")?;
        Ok(Self(db))
    }

    /// The plans that began last, of one check or of all, with numbers below `before`.
    pub(in crate::daemon) fn plans(
        &self,
        check: Option<&str>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<PlanRow>, HistoryError> {
        let which = if check.is_some() { "check_name = ?" } else { "? IS NULL" };
        let filter = format!("{which} AND id < ? ORDER BY id DESC LIMIT ?");
        self.plans_where(&filter, params![check, before.unwrap_or(i64::MAX), limit])
    }

    /// A check's plans that ended last. The metrics go by that order too.
    pub(in crate::daemon) fn last_ended(
        &self,
        check: &str,
        limit: u32,
    ) -> Result<Vec<PlanRow>, HistoryError> {
        let filter = "check_name = ? AND ended_ms NOT NULL ORDER BY ended_ms DESC LIMIT ?";
        self.plans_where(filter, params![check, limit])
    }

    pub(super) fn unended(&self) -> Result<Vec<PlanRow>, HistoryError> {
        self.plans_where("ended_ms IS NULL ORDER BY id", [])
    }

    pub(in crate::daemon) fn plan(&self, id: i64) -> Result<Option<PlanRow>, HistoryError> {
        Ok(self.plans_where("id = ?", [id])?.pop())
    }

    fn plans_where(&self, filter: &str, values: impl Params) -> Result<Vec<PlanRow>, HistoryError> {
        let query = format!("{PLANS} WHERE {filter}");
        self.0.prepare(&query)?.query_and_then(values, PlanRow::read)?.collect()
    }

    pub(in crate::daemon) fn result(&self, plan: i64) -> Result<Option<PlanResult>, HistoryError> {
        let query = "SELECT ending FROM plans WHERE id = ? AND ending NOT NULL";
        let json: Option<String> = column(&self.0, query, [plan])?.pop();
        Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
    }

    /// Gives `take` the number and the line of `results.jsonl` of each finished run.
    pub(in crate::daemon) fn each_record(
        &self,
        plan: i64,
        mut take: impl FnMut(u32, String) -> Result<(), HistoryError>,
    ) -> Result<(), HistoryError> {
        let mut query =
            self.0.prepare(&format!("SELECT number, record {SHOWN_RUNS} ORDER BY number"))?;
        query.query_and_then([plan], |row| take(row.get(0)?, row.get(1)?))?.collect()
    }

    /// The number and the digest of each finished run.
    pub(in crate::daemon) fn digests(
        &self,
        plan: i64,
    ) -> Result<Vec<(u32, RunDigest)>, HistoryError> {
        let mut query =
            self.0.prepare(&format!("SELECT number, digest {SHOWN_RUNS} ORDER BY number"))?;
        let read = |row: &Row| Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?)?));
        query.query_and_then([plan], read)?.collect()
    }

    /// A finished run's digest, and its line of `results.jsonl`.
    pub(in crate::daemon) fn run(
        &self,
        plan: i64,
        number: u32,
    ) -> Result<Option<(RunDigest, String)>, HistoryError> {
        let query = format!("SELECT digest, record {SHOWN_RUNS} AND number = ?");
        let found: Option<(String, String)> =
            self.0.query_row(&query, params![plan, number], |row| row.try_into()).optional()?;
        found.map(|(digest, record)| Ok((serde_json::from_str(&digest)?, record))).transpose()
    }

    pub(super) fn check_names(&self) -> Result<Vec<String>, HistoryError> {
        Ok(column(&self.0, "SELECT name FROM checks", [])?)
    }

    pub(super) fn metrics(&self, check: &str) -> Result<Metrics, HistoryError> {
        stored_metrics(&self.0, check)
    }

    /// When a check's latest plans ended, the latest first.
    pub(super) fn end_times(&self, check: &str, most: u32) -> Result<Vec<Timestamp>, HistoryError> {
        let query = "SELECT ended_ms FROM plans WHERE check_name = ? AND ended_ms NOT NULL
                     ORDER BY ended_ms DESC LIMIT ?";
        Ok(column(&self.0, query, params![check, most])?.into_iter().map(time).collect())
    }

    /// The size that retention goes by.
    pub(in crate::daemon) fn bytes(&self) -> Result<i64, HistoryError> {
        Ok(database_bytes(&self.0)? + call_bytes(&self.0)?)
    }
}

/// The first column of each row.
pub(super) fn column<T: FromSql>(
    db: &Connection,
    query: &str,
    values: impl Params,
) -> rusqlite::Result<Vec<T>> {
    db.prepare(query)?.query_map(values, |row| row.get(0))?.collect()
}

/// Empty for a check that has no result yet.
pub(super) fn stored_metrics(db: &Connection, check: &str) -> Result<Metrics, HistoryError> {
    let text: Vec<String> = column(db, "SELECT metrics FROM checks WHERE name = ?", [check])?;
    let mut metrics = Metrics::default();
    metrics.read(&text.concat()).map_err(|_| io::Error::other("a check's metrics are damaged"))?;
    Ok(metrics)
}

/// The pages in use, which is the file's size once the current change is written to it.
pub(super) fn database_bytes(db: &Connection) -> rusqlite::Result<i64> {
    let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    Ok((pragma("page_count")? - pragma("freelist_count")?) * pragma("page_size")?)
}

pub(super) fn call_bytes(db: &Connection) -> rusqlite::Result<i64> {
    db.query_row("SELECT coalesce(sum(call_bytes), 0) FROM plans", [], |row| row.get(0))
}

fn time(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or_default()
}
