//! Results on their way to the database. Those that it turns away, as on a full disk, wait here.

use std::collections::{BTreeSet, VecDeque};

use rusqlite::Connection;

use super::error::HistoryError;
use super::folder::HistoryFolder;
use super::write::{self, EndedPlan, RunRow};

const MOST_PLANS: usize = 10_000;
const MOST_RUN_BYTES: usize = 64 << 20;

/// Each list has the oldest first, and loses that one when it is full.
#[derive(Default)]
pub(super) struct Unsaved {
    runs: VecDeque<RunRow>,
    run_bytes: usize,
    plans: VecDeque<EndedPlan>,
}

impl Unsaved {
    pub(super) fn add_run(&mut self, run: RunRow) {
        while self.run_bytes > MOST_RUN_BYTES {
            self.remove_run(0);
        }
        self.run_bytes += run.bytes();
        self.runs.push_back(run);
    }

    pub(super) fn add_plan(&mut self, plan: EndedPlan) {
        if self.plans.len() == MOST_PLANS {
            self.plans.pop_front();
        }
        self.plans.push_back(plan);
    }

    /// The names of the checks that have a plan here.
    pub(super) fn checks(&self) -> BTreeSet<String> {
        self.plans.iter().map(|plan| plan.check.clone()).collect()
    }

    pub(super) fn plans_of(&self, check: &str) -> impl Iterator<Item = &EndedPlan> {
        self.plans.iter().filter(move |plan| plan.check == check)
    }

    pub(super) fn save_runs(&mut self, db: &mut Connection, plan: i64) -> Result<(), HistoryError> {
        while let Some(place) = self.runs.iter().position(|run| run.plan == plan) {
            write::put_run(db, &self.runs[place])?;
            self.remove_run(place);
        }
        Ok(())
    }

    /// Goes in order and stops at a failure, so that a check's last result is the last written.
    pub(super) fn save_plans(
        &mut self,
        db: &mut Connection,
        folder: &HistoryFolder,
        check: &str,
    ) -> Result<(), HistoryError> {
        while let Some(place) = self.plans.iter().position(|plan| plan.check == check) {
            if let Some(id) = self.plans[place].id {
                self.save_runs(db, id)?;
            }
            write::end(db, folder, &self.plans[place])?;
            self.plans.remove(place);
        }
        Ok(())
    }

    fn remove_run(&mut self, place: usize) {
        self.run_bytes -= self.runs.remove(place).map_or(0, |run| run.bytes());
    }
}
