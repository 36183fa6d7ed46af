//! Hands each event of a plan to the terminal and to the run folder's files.

use std::io;
use std::path::{Path, PathBuf};

use super::folder::PAGE;
use super::html::Report;
use super::junit::Junit;
use super::record::Record;
use super::terminal::Terminal;
use super::{OutputPaths, PlanEnding, Style, WriteError, print};
use crate::suite::{RunEvent, RunId, RunResult, Summary};

/// Every report of one plan.
pub(crate) struct Reports {
    runs: Vec<RunId>,
    paths: OutputPaths,
    terminal: Terminal,
    junit: Junit,
    json: bool,
    is_summed_up: bool,
    /// Whether a result could not be written, so that no summary would be true of the folder.
    has_lost_a_result: bool,
    /// In a replay, the saved call of each line of the results.
    replayed: Vec<Option<PathBuf>>,
}

impl Reports {
    pub(crate) fn new(paths: OutputPaths, style: Style) -> Self {
        let terminal = Terminal::new(style, paths.shown());
        Self {
            runs: Vec::new(),
            paths,
            terminal,
            junit: Junit::default(),
            json: style.json && !style.is_summed_up,
            is_summed_up: style.is_summed_up,
            has_lost_a_result: false,
            replayed: Vec::new(),
        }
    }

    /// Reads `events` to their end. After a failed write it calls `give_up`, so that no more
    /// results are made to be lost, and still writes all that it can.
    pub(crate) fn read_all(
        mut self,
        events: impl IntoIterator<Item = RunEvent>,
        give_up: impl Fn(),
    ) -> Result<(), WriteError> {
        let mut result = Ok(());
        for event in events {
            result = result.and(self.read(&event).inspect_err(|_| give_up()));
            if matches!(event, RunEvent::Ended(_)) {
                break;
            }
        }
        result
    }

    fn read(&mut self, event: &RunEvent) -> Result<(), WriteError> {
        let saved = match event {
            RunEvent::Planned { runs, .. } => {
                self.runs.clone_from(runs);
                Ok(())
            }
            RunEvent::Started { .. } | RunEvent::Progress { .. } => Ok(()),
            RunEvent::Finished { run, result } => self.save(*run, result),
            RunEvent::Ended(summary) => self.close(summary),
        };
        saved.and(self.terminal.read(&self.runs, event))
    }

    fn close(&mut self, summary: &Summary) -> Result<(), WriteError> {
        let Some(folder) = &self.paths.folder else { return Ok(()) };
        let junit = folder.write_junit(&self.junit.report(&self.runs, summary));
        if self.is_summed_up || self.has_lost_a_result {
            return junit;
        }
        let ending = PlanEnding {
            shard: self.paths.shard,
            plan: self.paths.plan.clone(),
            ..PlanEnding::new(summary)
        };
        junit.and(complete_folder(folder.dir(), &ending, &self.replayed))
    }

    fn save(&mut self, run: usize, result: &RunResult) -> Result<(), WriteError> {
        let id = &self.runs[run];
        let (artifacts, mut written) = self.paths.save(id, result);
        let line = Record::new(id, result, artifacts).line();
        if let Some(folder) = &mut self.paths.folder {
            self.junit.add(run, id, result);
            let appended = folder.append_result(&line);
            self.has_lost_a_result |= appended.is_err();
            self.replayed.extend(self.paths.replayed.get(run).cloned());
            written = written.and(appended);
        }
        if self.json {
            written = written.and(self.terminal.suspended(|| print(io::stdout().lock(), &line)));
        }
        written
    }
}

/// Writes the summary of the run folder `dir`, and then makes the page from the folder's files, as
/// `voxcheck report` does.
pub(super) fn complete_folder(
    dir: &Path,
    ending: &PlanEnding,
    replayed: &[Option<PathBuf>],
) -> Result<(), WriteError> {
    ending.save(dir)?;
    let (mut report, page) = (Report::default(), dir.join(PAGE));
    report.add_folder(dir, replayed).map_err(io::Error::other).map_err(WriteError::at(&page))?;
    report.save(&page).map(drop)
}
