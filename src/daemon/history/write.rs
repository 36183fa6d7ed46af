//! The rows of a plan and of its runs, written.

use std::fs;

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::error::HistoryError;
use super::folder::{HistoryFolder, remove_dir};
use super::read::{column, stored_metrics};
use super::summary::PlanSummary;
use crate::daemon::api::PlanResult;
use crate::report::metrics::{CheckResult, RunDigest};
use crate::report::record_line;
use crate::suite::{RunId, RunResult};

#[derive(Clone, Copy)]
pub(in crate::daemon) enum RunStage {
    /// The run is not shown, unless its plan ends first.
    Begun,
    Finished {
        call_bytes: i64,
    },
}

pub(in crate::daemon) struct EndedPlan {
    /// `None` if the plan has no row yet.
    pub(in crate::daemon) id: Option<i64>,
    pub(in crate::daemon) check: String,
    pub(in crate::daemon) started_at: Timestamp,
    pub(in crate::daemon) ended_at: Timestamp,
    pub(in crate::daemon) result: PlanResult,
}

impl EndedPlan {
    pub(super) fn for_metrics<'a>(&'a self, runs: &'a [RunDigest]) -> CheckResult<'a> {
        CheckResult {
            check: &self.check,
            conclusion: self.result.conclusion,
            ended_at: self.ended_at,
            duration: self.ended_at.duration_since(self.started_at).try_into().unwrap_or_default(),
            runs,
        }
    }
}

pub(super) fn begin(db: &Connection, check: &str, at: Timestamp) -> Result<i64, HistoryError> {
    let insert = "INSERT INTO plans (check_name, started_ms) VALUES (?, ?)";
    db.execute(insert, params![check, at.as_millisecond()])?;
    Ok(db.last_insert_rowid())
}

pub(super) struct RunRow {
    pub(super) plan: i64,
    number: u32,
    is_finished: bool,
    call_bytes: i64,
    digest: String,
    record: String,
}

impl RunRow {
    pub(super) fn new(
        plan: i64,
        number: u32,
        id: &RunId,
        result: &RunResult,
        stage: RunStage,
    ) -> Result<Self, HistoryError> {
        let (is_finished, call_bytes) = match stage {
            RunStage::Begun => (false, 0),
            RunStage::Finished { call_bytes } => (true, call_bytes),
        };
        let digest = serde_json::to_string(&RunDigest::new(&result.outcome))?;
        Ok(Self { plan, number, is_finished, call_bytes, digest, record: record_line(id, result) })
    }

    pub(super) fn bytes(&self) -> usize {
        self.digest.len() + self.record.len()
    }
}

pub(super) fn put_run(db: &mut Connection, run: &RunRow) -> Result<(), HistoryError> {
    let RunRow { plan, number, is_finished, call_bytes, digest, record } = run;
    let change = db.transaction()?;
    change.execute(
        "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
         SET is_finished = ?3, call_bytes = call_bytes + ?4, digest = ?5, record = ?6",
        params![plan, number, is_finished, call_bytes, digest, record.trim_end()],
    )?;
    change
        .execute("UPDATE plans SET call_bytes = call_bytes + ? WHERE id = ?", [call_bytes, plan])?;
    Ok(change.commit()?)
}

/// Ends a plan and adds it to its check's metrics, both or neither.
pub(super) fn end(
    db: &mut Connection,
    folder: &HistoryFolder,
    plan: &EndedPlan,
) -> Result<(), HistoryError> {
    let change = db.transaction()?;
    let id = plan.id.map_or_else(|| begin(&change, &plan.check, plan.started_at), Ok)?;
    let cut_short =
        "UPDATE runs SET is_finished = 1 WHERE plan = ? AND NOT is_finished RETURNING number";
    for number in column(&change, cut_short, [id])? {
        remove_dir(&folder.call_dir(id, number))?;
    }
    // This removes the plan's folder only if it kept no call.
    let _ = fs::remove_dir(folder.plan_dir(id));

    let digests: Vec<String> = column(&change, "SELECT digest FROM runs WHERE plan = ?", [id])?;
    let runs = digests.iter().map(|json| serde_json::from_str(json));
    let runs = runs.collect::<Result<Vec<RunDigest>, _>>()?;
    // A run whose record was dropped for room was kept only to be counted here.
    change.execute("DELETE FROM runs WHERE plan = ? AND record = ''", [id])?;
    let summary = serde_json::to_string(&PlanSummary::new(&plan.result, &runs))?;
    let ended_ms = plan.ended_at.as_millisecond();
    change.execute(
        "UPDATE plans SET ended_ms = ?, summary = ?, ending = ? WHERE id = ?",
        params![ended_ms, summary, serde_json::to_string(&plan.result)?, id],
    )?;

    let mut metrics = stored_metrics(&change, &plan.check)?;
    metrics.add(&plan.for_metrics(&runs));
    let totals = params![plan.check, ended_ms, metrics.render()];
    change.execute("INSERT OR REPLACE INTO checks VALUES (?, ?, ?)", totals)?;
    Ok(change.commit()?)
}
