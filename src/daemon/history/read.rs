//! The history, read back.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row, params};
use serde::Serialize;

use super::{History, HistoryError, PlanSummary, read_metrics};
use crate::daemon::{Ending, lock};
use crate::report::metrics::Metrics;

const PLANS: &str = "SELECT id, check_name, started_ms, ended_ms, summary FROM plans";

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
        let time = |ms| Timestamp::from_millisecond(ms).unwrap_or_default();
        let summary = summary.map(|json| serde_json::from_str(&json)).transpose()?;
        Ok(Self { id, check, started_at: time(started_ms), ended_at: ended_ms.map(time), summary })
    }
}

impl History {
    /// The latest plans, of one check or of all, with numbers below `before`.
    pub(in crate::daemon) fn plans(
        &self,
        check: Option<&str>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<PlanRow>, HistoryError> {
        let which = if check.is_some() { "check_name = ?" } else { "? IS NULL" };
        let query = format!("{PLANS} WHERE {which} AND id < ? ORDER BY id DESC LIMIT ?");
        let values = params![check, before.unwrap_or(i64::MAX), limit];
        lock(&self.reader).prepare(&query)?.query_and_then(values, PlanRow::read)?.collect()
    }

    pub(in crate::daemon) fn plan(&self, id: i64) -> Result<Option<PlanRow>, HistoryError> {
        let (db, query) = (lock(&self.reader), format!("{PLANS} WHERE id = ?"));
        db.prepare(&query)?.query_and_then([id], PlanRow::read)?.next().transpose()
    }

    pub(in crate::daemon) fn ending(&self, id: i64) -> Result<Option<Ending>, HistoryError> {
        let query = "SELECT ending FROM plans WHERE id = ? AND ending NOT NULL";
        let json: Option<String> =
            lock(&self.reader).query_row(query, [id], |row| row.get(0)).optional()?;
        Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
    }

    pub(in crate::daemon) fn checks(&self) -> Result<Vec<String>, HistoryError> {
        let db = lock(&self.reader);
        db.prepare("SELECT name FROM checks")?.query_and_then([], |row| Ok(row.get(0)?))?.collect()
    }

    /// Gives `take` the number and the line of `results.jsonl` of each finished run.
    pub(in crate::daemon) fn each_record(
        &self,
        plan: i64,
        mut take: impl FnMut(u32, String) -> Result<(), HistoryError>,
    ) -> Result<(), HistoryError> {
        let query =
            "SELECT number, record FROM runs WHERE plan = ? AND is_finished ORDER BY number";
        let db = lock(&self.reader);
        db.prepare(query)?.query_and_then([plan], |row| take(row.get(0)?, row.get(1)?))?.collect()
    }

    /// Of every check.
    pub(in crate::daemon) fn metrics(&self) -> Result<Metrics, HistoryError> {
        let (db, mut metrics) = (lock(&self.reader), Metrics::default());
        let mut query = db.prepare("SELECT metrics FROM checks ORDER BY name")?;
        for text in query.query_map([], |row| row.get::<_, String>(0))? {
            read_metrics(&mut metrics, &text?)?;
        }
        Ok(metrics)
    }

    /// The size that retention goes by.
    pub(in crate::daemon) fn bytes(&self) -> Result<i64, HistoryError> {
        Ok(super::retention::total_bytes(&lock(&self.reader))?)
    }
}
