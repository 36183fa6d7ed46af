//! One call on disk: its timeline, recording, conversation and outcome.
//!
//! The timeline is a header line and then one entry a line. A field that is added to any type
//! stored here needs a default, so that older folders still open.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::upgrade;
use crate::audio::SampleRate;
use crate::outcome::Outcome;
use crate::redact::Redactor;
use crate::scenario::Scenario;
use crate::timeline::{Entry, Happening, Timeline};

pub(crate) const TIMELINE: &str = "timeline.jsonl";
pub(crate) const RECORDING: &str = "call.wav";
pub(crate) const CONVERSATION: &str = "conversation.json";
pub(crate) const OUTCOME: &str = "outcome.json";

const VERSION: u32 = 1;
/// `upgrade` reads version 1.
const TIMELINE_VERSION: u32 = 2;
/// Pipecat's output rate, so that most bots are recorded as they sent it.
pub(crate) const RECORDING_RATE: SampleRate = SampleRate::SUPER_WIDEBAND;

/// A call folder that could not be written or read.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {problem}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct StoreError {
    path: PathBuf,
    line: Option<usize>,
    problem: String,
}

impl StoreError {
    pub(crate) fn new(path: &Path, problem: impl ToString) -> Self {
        Self { path: path.into(), line: None, problem: problem.to_string() }
    }

    pub(crate) fn at_line(path: &Path, line: usize, problem: impl ToString) -> Self {
        Self { line: Some(line), ..Self::new(path, problem) }
    }
}

/// What was asked of the call.
#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) scenario: Scenario,
    pub(crate) default_timeout: Duration,
    pub(crate) settle: Duration,
    /// Whether words were masked that its checks had seen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_redacted: bool,
}

impl Header {
    pub(crate) fn new(scenario: Scenario, default_timeout: Duration, settle: Duration) -> Self {
        Self { scenario, default_timeout, settle, is_redacted: false }
    }

    /// This header and `entries`, masked.
    pub(crate) fn redacted(
        self,
        redactor: &Redactor,
        entries: &mut [Entry],
    ) -> Result<Self, String> {
        let unmasked = entries.to_vec();
        redactor.entries(entries)?;
        let scenario = redactor.value(&self.scenario)?;
        let is_redacted =
            redactor.has_found_any() || scenario != self.scenario || unmasked != entries;
        Ok(Self { scenario, is_redacted, ..self })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl<T> Versioned<T> {
    pub(crate) fn new(content: T) -> Self {
        Self { version: VERSION, content }
    }

    pub(super) fn of_timeline(content: T) -> Self {
        Self { version: TIMELINE_VERSION, content }
    }
}

/// Removes a saved call, and its folder unless a user has put other files there.
pub(crate) fn remove(folder: &Path) -> io::Result<()> {
    if folder.is_symlink() {
        return fs::remove_file(folder);
    }
    let files = [TIMELINE, RECORDING, CONVERSATION, OUTCOME].map(|name| folder.join(name));
    files.iter().filter(|file| file.is_file()).try_for_each(fs::remove_file)?;
    let _ = fs::remove_dir(folder);
    Ok(())
}

/// The scenario that a saved call played.
pub(crate) fn saved_scenario(folder: &Path) -> Result<Scenario, StoreError> {
    open_timeline(folder).map(|(header, _)| header.scenario)
}

/// A saved call's header and entries.
pub(crate) fn open_timeline(
    folder: &Path,
) -> Result<(Header, impl Iterator<Item = Result<Entry, StoreError>> + use<>), StoreError> {
    let path = folder.join(TIMELINE);
    let file = File::open(&path).map_err(|error| StoreError::new(&path, error))?;
    let mut lines = BufReader::new(file).lines();
    let first = lines.next().transpose().map_err(|error| StoreError::new(&path, error))?;
    let (version, header) = parse_up_to(TIMELINE_VERSION, &first.unwrap_or_default(), &path)?;
    let mut latest = Duration::ZERO;
    let entries = lines.zip(2..).map(move |(line, number)| {
        let entry = line
            .and_then(|line| Ok(serde_json::from_str::<Entry>(&line)?))
            .map_err(|error| error.to_string());
        let in_order = entry.and_then(|entry| {
            let previous = std::mem::replace(&mut latest, entry.at);
            if entry.at < previous {
                Err("it is earlier than the line above".into())
            } else {
                Ok(entry)
            }
        });
        in_order
            .map_err(|why| StoreError::at_line(&path, number, format!("a damaged entry: {why}")))
    });
    let upgraded =
        move |entry| if version == 1 { upgrade::from_version_1(entry) } else { Some(entry) };
    Ok((header, entries.filter_map(move |entry| entry.map(upgraded).transpose())))
}

/// A saved call's timeline, less the entries that `keep` turns down.
pub(crate) fn read_timeline(
    folder: &Path,
    keep: impl Fn(&Happening) -> bool,
) -> Result<Timeline, StoreError> {
    let mut timeline = Timeline::default();
    for entry in open_timeline(folder)?.1 {
        let entry = entry?;
        if keep(&entry.what) {
            timeline.push(entry);
        }
    }
    Ok(timeline)
}

/// What a saved call came to when it was made.
pub(crate) fn saved_outcome(folder: &Path) -> Result<Outcome, StoreError> {
    let path = folder.join(OUTCOME);
    parse_versioned(
        &fs::read_to_string(&path).map_err(|error| StoreError::new(&path, error))?,
        &path,
    )
}

pub(crate) fn parse_versioned<T: DeserializeOwned>(
    text: &str,
    path: &Path,
) -> Result<T, StoreError> {
    parse_up_to(VERSION, text, path).map(|(_, content)| content)
}

/// The version and content of `text`, whose format is known up to version `newest`.
fn parse_up_to<T: DeserializeOwned>(
    newest: u32,
    text: &str,
    path: &Path,
) -> Result<(u32, T), StoreError> {
    #[derive(Deserialize)]
    struct Stamp {
        version: u32,
    }
    let damaged =
        |error| StoreError::new(path, format!("it is damaged, or not voxcheck's: {error}"));
    let Stamp { version } = serde_json::from_str(text).map_err(damaged)?;
    if version > newest {
        return Err(StoreError::new(
            path,
            format!("its format is version {version}: open it with a newer voxcheck"),
        ));
    }
    Ok((version, serde_json::from_str(text).map_err(damaged)?))
}
