//! `results.jsonl`, read back.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Deserializer};

use crate::outcome::FailureKind;
use crate::suite::ScenarioKind;
use crate::transport::shown_url;

pub(super) const RESULTS: &str = "results.jsonl";
/// A record's version, raised only when a field goes or changes its meaning.
pub(super) const SCHEMA: u32 = 1;

/// What is needed of a record to find its run's files, and to name the run again.
#[derive(Debug, Deserialize)]
pub(crate) struct SavedRun {
    #[serde(default)]
    schema: u32,
    #[serde(deserialize_with = "masked_if_url")]
    pub(crate) bot: String,
    #[serde(deserialize_with = "masked_if_url")]
    pub(crate) name: String,
    pub(crate) scenario: String,
    pub(crate) kind: ScenarioKind,
    pub(crate) attempt: usize,
    pub(crate) skipped: Option<String>,
    #[serde(default)]
    pub(crate) failures: Vec<SavedFailure>,
    pub(crate) call: Option<PathBuf>,
    #[serde(default)]
    pub(super) artifacts: BTreeMap<String, PathBuf>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct SavedFailure {
    pub(crate) event_name: String,
    pub(crate) kind: FailureKind,
    pub(crate) reason: String,
}

/// Reads a bot's name. Older results show a URL's whole path, which must not be copied onward.
pub(super) fn masked_if_url<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    let name = String::deserialize(field)?;
    Ok(if name.starts_with("ws://") || name.starts_with("wss://") {
        shown_url(&name)
    } else {
        name
    })
}

/// The runs that the run folder `dir` holds, or `None` if it is no run folder.
pub(crate) fn saved_runs(dir: &Path) -> io::Result<Option<Vec<SavedRun>>> {
    let file = match File::open(dir.join(RESULTS)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    let lines = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter();
    let runs: Vec<SavedRun> = lines.collect::<Result<_, _>>()?;
    if runs.iter().any(|run| run.schema > SCHEMA) {
        return Err(io::Error::other("a newer voxcheck wrote it"));
    }
    Ok(Some(runs))
}

/// The folder that a record's `call` names, unless that leads out of the run folder `dir`.
pub(crate) fn call_within(dir: &Path, call: Option<&Path>) -> Option<PathBuf> {
    let is_within = |call: &&Path| call.components().all(|it| matches!(it, Component::Normal(_)));
    Some(dir.join(call.filter(is_within)?))
}
