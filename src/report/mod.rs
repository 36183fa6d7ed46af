//! Reads run events and writes what people and programs read. It decides nothing.

pub(crate) mod agreement;
mod bench;
mod checkup;
mod ending;
mod explain;
mod files;
mod folder;
pub(crate) mod html;
mod judged;
mod junit;
pub(crate) mod metrics;
mod record;
mod results;
mod simulation;
mod terminal;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) use bench::BenchReport;
pub(crate) use checkup::print_checkup;
pub(crate) use ending::PlanEnding;
pub(crate) use files::Places;
pub(crate) use folder::{FolderError, RunFolder};
pub(crate) use judged::JudgedFiles;
pub(crate) use results::{SavedRun, call_within, saved_runs};
pub(crate) use terminal::{Style, print_line, remark, warn};

use crate::runner::{RunEvent, RunId, RunResult, Summary};
use junit::Junit;
use record::Record;
use terminal::Terminal;

/// Output that could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {target}: {source}")]
pub(crate) struct WriteError {
    target: String,
    source: io::Error,
}

impl WriteError {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        let target = format!("{path:?}");
        |source| Self { target, source }
    }

    /// Whether the disk had no room, where a path is otherwise the likelier fault.
    pub(crate) fn is_lack_of_room(error: &io::Error) -> bool {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
    }
}

/// Writes `text` to standard output or error. A reader that has left, as `head` does, is no fault.
pub(crate) fn print(mut stream: impl Write, text: &str) -> Result<(), WriteError> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(source) if source.kind() != io::ErrorKind::BrokenPipe => {
            Err(WriteError { target: "the output".to_owned(), source })
        }
        _ => Ok(()),
    }
}

/// A run's line of `results.jsonl`, naming no files.
pub(crate) fn record_line(id: &RunId, result: &RunResult) -> String {
    Record::new(id, result, Default::default()).line()
}

/// Why a run did not pass, on one line.
pub(crate) fn reason_line(outcome: &crate::outcome::Outcome) -> Option<String> {
    let failure = explain::headline(explain::deciding_failure(outcome)?);
    Some(format!("{}: {failure}", explain::shown(&outcome.scenario)))
}

/// Every report of one plan.
pub(crate) struct Reports {
    runs: Vec<RunId>,
    places: Places,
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
    pub(crate) fn new(places: Places, style: Style) -> Self {
        let terminal = Terminal::new(style, places.shown());
        Self {
            runs: Vec::new(),
            places,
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
        let Some(folder) = &self.places.folder else { return Ok(()) };
        let junit = folder.write_junit(&self.junit.report(&self.runs, summary));
        if self.is_summed_up || self.has_lost_a_result {
            return junit;
        }
        let ending = PlanEnding { shard: self.places.shard, ..PlanEnding::new(summary) };
        junit.and(ending.save_with_page(folder.dir(), &self.replayed))
    }

    fn save(&mut self, run: usize, result: &RunResult) -> Result<(), WriteError> {
        let id = &self.runs[run];
        let (artifacts, mut written) = self.places.save(id, result);
        let line = Record::new(id, result, artifacts).line();
        if let Some(folder) = &mut self.places.folder {
            self.junit.add(run, id, result);
            let appended = folder.append_result(&line);
            self.has_lost_a_result |= appended.is_err();
            self.replayed.extend(self.places.replayed.get(run).cloned());
            written = written.and(appended);
        }
        if self.json {
            written = written.and(self.terminal.suspended(|| print(io::stdout().lock(), &line)));
        }
        written
    }
}
