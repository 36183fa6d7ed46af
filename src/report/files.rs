//! Each run's logs and recording, under the names that Pipecat gives them.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::folder::PAGE;
use super::{FileKind, FolderError, ForeignFile, RunFolder, WriteError, explain};
use crate::outcome::Outcome;
use crate::scenario::Scenario;
use crate::store::call_folder::{CONVERSATION, RECORDING};
use crate::suite::{Plan, RunId, RunResult, Shard};
use crate::text::printable;

/// Where a plan's files go. What has no place is not written.
#[derive(Default)]
pub(crate) struct OutputPaths {
    pub(super) folder: Option<RunFolder>,
    /// Which part of its plan the folder holds.
    pub(crate) shard: Option<Shard>,
    /// A digest of the whole plan that the shard is of.
    pub(crate) plan: Option<String>,
    /// In a replay, the saved call of each run, for the page to show.
    pub(crate) replayed: Vec<Option<PathBuf>>,
    calls: Option<Calls>,
    logs: Option<PathBuf>,
    debug_logs: bool,
    recordings: Option<PathBuf>,
}

enum Calls {
    Kept(PathBuf),
    /// Saved only to take the recording from.
    Scratch(TempDir),
}

/// The files that one run left.
#[derive(Default)]
pub(super) struct Artifacts {
    /// The call's folder, from the run folder.
    pub(super) call: Option<PathBuf>,
    pub(super) files: BTreeMap<&'static str, PathBuf>,
}

impl OutputPaths {
    /// Results go to `folder`, and with `keep_calls` each call too.
    pub(crate) fn new(folder: Option<RunFolder>, keep_calls: bool) -> Self {
        let calls = folder.as_ref().filter(|_| keep_calls).map(|it| Calls::Kept(it.calls_dir()));
        Self { folder, calls, ..Self::default() }
    }

    /// Each run's log goes to `dir`, and with `debug` a fuller one too.
    pub(crate) fn with_logs(self, dir: PathBuf, debug: bool) -> Result<Self, WriteError> {
        fs::create_dir_all(&dir).map_err(WriteError::at(&dir))?;
        Ok(Self { logs: Some(dir), debug_logs: debug, ..self })
    }

    /// The audio of each of `plan`'s calls goes to `dir`.
    pub(crate) fn with_recordings(
        mut self,
        dir: PathBuf,
        plan: &Plan,
    ) -> Result<Self, FolderError> {
        check_recordings(&dir, plan)?;
        fs::create_dir_all(&dir).map_err(WriteError::at(&dir))?;
        if self.calls.is_none() {
            let scratch = TempDir::with_prefix_in(".calls-", &dir).map_err(WriteError::at(&dir))?;
            self.calls = Some(Calls::Scratch(scratch));
        }
        Ok(Self { recordings: Some(dir), ..self })
    }

    /// Where the runner should save calls.
    pub(crate) fn calls_dir(&self) -> Option<PathBuf> {
        self.calls.as_ref().map(|calls| match calls {
            Calls::Kept(dir) => dir.clone(),
            Calls::Scratch(dir) => dir.path().to_owned(),
        })
    }

    pub(crate) fn logs_dir(&self) -> Option<&Path> {
        self.logs.as_deref()
    }

    /// The places to tell the user of, each with what it holds.
    pub(super) fn shown(&self) -> Vec<(&'static str, PathBuf)> {
        let folder = self.folder.as_ref().map(RunFolder::dir);
        let apart = |dir: &&Path| folder.is_none_or(|folder| !dir.starts_with(folder));
        let all = [
            ("results", folder),
            ("logs", self.logs.as_deref().filter(apart)),
            ("recordings", self.recordings.as_deref().filter(apart)),
        ];
        let dirs = all.into_iter().filter_map(|(what, dir)| Some((what, dir?.to_owned())));
        dirs.chain(folder.map(|dir| ("report", dir.join(PAGE)))).collect()
    }

    /// Writes a run's files. Those that were written are listed even if a later one failed.
    pub(super) fn save(
        &self,
        id: &RunId,
        result: &RunResult,
    ) -> (Artifacts, Result<(), WriteError>) {
        let mut artifacts = Artifacts::default();
        artifacts.files.extend(result.bot_log.clone().map(|log| ("log", log)));
        let call = self.save_call(id, result, &mut artifacts);
        let logs = self.save_logs(id, &result.outcome, &mut artifacts);
        (artifacts, call.and(logs))
    }

    fn save_call(
        &self,
        id: &RunId,
        result: &RunResult,
        artifacts: &mut Artifacts,
    ) -> Result<(), WriteError> {
        let Some(call_dir) = &result.call_dir else { return Ok(()) };
        if let (Some(Calls::Kept(_)), Some(folder)) = (&self.calls, &self.folder) {
            artifacts.call = call_dir.strip_prefix(folder.dir()).ok().map(Path::to_owned);
            let files = [("conversation", CONVERSATION), ("recording", RECORDING)];
            let files = files.map(|(key, name)| (key, call_dir.join(name)));
            artifacts.files.extend(files.into_iter().filter(|(_, path)| path.is_file()));
        }
        let recording = call_dir.join(RECORDING);
        if let Some(dir) = self.recordings.as_ref().filter(|_| recording.is_file()) {
            let copy = recording_path(dir, &id.file_name);
            fs::copy(&recording, &copy).map_err(WriteError::at(&copy))?;
            artifacts.files.insert("recording", copy);
        }
        if let Some(Calls::Scratch(_)) = self.calls {
            fs::remove_dir_all(call_dir).map_err(WriteError::at(call_dir))?;
        }
        Ok(())
    }

    fn save_logs(
        &self,
        id: &RunId,
        outcome: &Outcome,
        artifacts: &mut Artifacts,
    ) -> Result<(), WriteError> {
        let Some(dir) = &self.logs else { return Ok(()) };
        let mut write = |key, suffix, lines: &[String]| {
            let path = dir.join(format!("{}.{suffix}", id.file_name));
            let text: String = lines.iter().map(|line| printable(line) + "\n").collect();
            fs::write(&path, text).map_err(WriteError::at(&path))?;
            artifacts.files.insert(key, path);
            Ok(())
        };
        if !outcome.debug_log.is_empty() {
            write("eval_log", "eval.log", &outcome.debug_log)?;
        }
        if self.debug_logs {
            write("debug_log", "debug.log", &debug_log(outcome))?;
        }
        if outcome.simulation.is_some() && !outcome.conversation.is_empty() {
            let path = dir.join(format!("{}.{CONVERSATION}", id.file_name));
            let json = format!("{:#}\n", serde_json::json!(outcome.conversation));
            fs::write(&path, json).map_err(WriteError::at(&path))?;
            artifacts.files.insert("conversation", path);
        }
        Ok(())
    }
}

fn recording_path(dir: &Path, file_name: &str) -> PathBuf {
    dir.join(format!("{file_name}.wav"))
}

/// Refuses a plan whose recordings would replace anything but earlier ones that it does not play.
fn check_recordings(dir: &Path, plan: &Plan) -> Result<(), ForeignFile> {
    let mut played = HashSet::new();
    for scenario in plan.scenarios() {
        let mut scenario = Scenario::clone(&scenario);
        played.extend(scenario.files_mut().iter().filter_map(|file| file.canonicalize().ok()));
    }
    for path in plan.file_names().map(|name| recording_path(dir, name)) {
        if path.canonicalize().is_ok_and(|file| played.contains(&file)) {
            return Err(ForeignFile { path: path.into(), what: "output, but a scenario's input" });
        }
        FileKind::CallRecording.check_replaceable(&path)?;
    }
    Ok(())
}

fn debug_log(outcome: &Outcome) -> Vec<String> {
    let expectations = outcome.turns.iter().flat_map(|turn| &turn.expectations);
    let simulated = outcome.simulation.iter().flat_map(|one| one.assessment.judgements());
    let judgements = expectations.flat_map(|expectation| &expectation.judgements).chain(simulated);
    let json = |message| serde_json::json!(message).to_string();
    let sections = [
        ("decisions", outcome.debug_log.clone()),
        ("the bot's events", outcome.events_seen.iter().map(ToString::to_string).collect()),
        ("the bot's metrics", outcome.bot_metrics.iter().map(ToString::to_string).collect()),
        ("conversation", outcome.conversation.iter().map(json).collect()),
        ("judge", judgements.map(explain::judgement).collect()),
    ];
    let section = |(heading, lines)| std::iter::once(format!("# {heading}")).chain::<Vec<_>>(lines);
    sections.into_iter().flat_map(section).collect()
}
