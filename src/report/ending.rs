//! `summary.json`: what a run folder's results do not say, which is how the whole plan ended.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::results::RESULTS;
use super::{WriteError, terminal};
use crate::store::call_folder::{Versioned, parse_versioned};
use crate::store::{StoreError, whole_file};
use crate::suite::{Conclusion, Gate, Shard, Summary, Tally};
use crate::text;

pub(super) const SUMMARY: &str = "summary.json";
const MAX_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlanEnding {
    pub(crate) conclusion: Conclusion,
    pub(crate) total: Tally,
    pub(crate) gate: Gate,
    pub(crate) shard: Option<Shard>,
    /// A digest of the whole plan that the shard is of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) plan: Option<String>,
    /// What `bench --json` prints.
    pub(crate) bench: Option<Value>,
}

impl PlanEnding {
    pub(crate) fn new(summary: &Summary) -> Self {
        let Summary { conclusion, total, gate, .. } = *summary;
        Self { conclusion, total, gate, shard: None, plan: None, bench: None }
    }

    /// Of a plan that was killed, or is still going.
    pub(crate) fn unknown() -> Self {
        let (total, gate) = Default::default();
        Self {
            conclusion: Conclusion::Interrupted,
            total,
            gate,
            shard: None,
            plan: None,
            bench: None,
        }
    }

    /// The one in the run folder `dir`, which holds `results` results, if its plan came to an end.
    pub(crate) fn open(dir: &Path, results: usize) -> Result<Option<Self>, StoreError> {
        let path = dir.join(SUMMARY);
        let mut ending: Self = match text::read_file(&path, MAX_BYTES) {
            Ok(text) => parse_versioned(&text, &path)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(StoreError::new(&path, error)),
        };
        let Tally { passed, failed, errors, skipped, .. } = ending.total;
        let made = [passed, failed, errors, skipped].into_iter().fold(0, usize::saturating_add);
        // An older benchmark that gave up in its warm-up counts calls that it did not save.
        if results != made && (results > 0 || ending.bench.is_none()) {
            let results = terminal::count(results, "result");
            let why = format!("it holds {results}, and {SUMMARY} counts {made}; copy it again");
            return Err(StoreError::new(&dir.join(RESULTS), why));
        }
        if ending.gate == Gate::AnyRate {
            ending.gate = Gate::AllPass;
            ending.conclusion = ending.conclusion.max(ending.total.against(ending.gate));
        }
        Ok(Some(ending))
    }

    pub(super) fn save(&self, dir: &Path) -> Result<(), WriteError> {
        let path = dir.join(SUMMARY);
        let json = format!("{}\n", serde_json::json!(Versioned::new(self)));
        whole_file::write(&path, json).map_err(WriteError::at(&path))
    }
}
