//! `results.jsonl`, read back.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Component, Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::outcome::{FailureKind, Status};
use crate::store::StoreError;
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
    #[serde(default)]
    pub(crate) matrix: BTreeMap<String, String>,
    pub(crate) attempt: usize,
    pub(crate) status: Option<Status>,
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

/// Hands each record of the run folder `dir` to `take`.
pub(crate) fn each_record<T: DeserializeOwned>(
    dir: &Path,
    mut take: impl FnMut(T) -> io::Result<()>,
) -> Result<(), StoreError> {
    each_line(dir, |line| {
        let record: serde_json::Value =
            serde_json::from_str(line).map_err(|why| why.to_string())?;
        if record["schema"].as_u64() > Some(SCHEMA.into()) {
            return Err("a newer voxcheck wrote it".into());
        }
        let record = T::deserialize(record).map_err(|why| why.to_string())?;
        take(record).map_err(|why| why.to_string())
    })
}

/// Hands each line that is not blank to `take`, whose error is then placed at that line.
pub(super) fn each_line(
    dir: &Path,
    mut take: impl FnMut(&str) -> Result<(), String>,
) -> Result<(), StoreError> {
    let path = dir.join(RESULTS);
    let file = File::open(&path).map_err(|error| unopened(dir, &error))?;
    for (line, number) in BufReader::new(file).lines().zip(1..) {
        let damaged = |why: String| StoreError::at_line(&path, number, why);
        let line = line.map_err(|error| damaged(error.to_string()))?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            take(line).map_err(damaged)?;
        }
    }
    Ok(())
}

fn unopened(dir: &Path, error: &io::Error) -> StoreError {
    let why = match error.kind() {
        io::ErrorKind::NotFound if dir.is_dir() => format!("it holds no {RESULTS}"),
        io::ErrorKind::NotFound => "there is no such folder".to_owned(),
        io::ErrorKind::NotADirectory => "it is not a folder".to_owned(),
        _ => return StoreError::new(&dir.join(RESULTS), error),
    };
    StoreError::new(dir, format!("{why}; name a folder that --out wrote"))
}
