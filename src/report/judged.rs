//! What `voxcheck judge` writes: a line of JSON and a verdict for each conversation.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::explain::{self, scores, shown};
use super::results::SCHEMA;
use super::simulation::AssessmentRecord;
use super::terminal::{badge, indented};
use super::{Style, WriteError, print};
use crate::conversation::Message;
use crate::outcome::{Assessment, Failure, Status};

pub(crate) struct JudgedFiles {
    path: PathBuf,
    file: File,
    rubric: String,
    judge: String,
    style: Style,
}

/// Pipecat's record, and more.
#[derive(Serialize)]
struct Record<'a> {
    schema: u32,
    conversation: String,
    scenario: &'a str,
    judge: &'a str,
    status: Status,
    passed: bool,
    error: Option<&'a str>,
    unsure: bool,
    #[serde(flatten)]
    assessment: AssessmentRecord<'a>,
}

impl JudgedFiles {
    pub(crate) fn create(
        path: &Path,
        rubric: &str,
        judge: String,
        style: Style,
    ) -> Result<Self, WriteError> {
        let file = File::create(path).map_err(WriteError::at(path))?;
        Ok(Self { path: path.into(), file, rubric: rubric.into(), judge, style })
    }

    pub(crate) fn add(
        &mut self,
        source: &Path,
        conversation: &[Message],
        assessment: &Assessment,
        failures: &[Failure],
    ) -> Result<(), WriteError> {
        let (status, source) = (Status::of(failures), source.to_string_lossy());
        let record = Record {
            schema: SCHEMA,
            conversation: source.to_string(),
            scenario: &self.rubric,
            judge: &self.judge,
            status,
            passed: status == Status::Passed,
            error: failures.first().filter(|_| status == Status::Error).map(|one| &*one.reason),
            unsure: assessment.judgements().any(|one| one.verdict.unsure),
            assessment: AssessmentRecord::new(assessment, conversation),
        };
        let line = serde_json::to_string(&record).expect("a record has only text for keys") + "\n";
        self.file.write_all(line.as_bytes()).map_err(WriteError::at(&self.path))?;
        if self.style.json {
            print(io::stdout().lock(), &line)?;
        }

        let details: Vec<_> = match self.style.verbose {
            true => scores(assessment).collect(),
            false => explain::doubts(assessment).collect(),
        };
        let details = failures.iter().map(explain::headline).chain(details).map(indented);
        let heading = format!("{} {}", badge(status), shown(&source));
        self.style.print(&Vec::from_iter([heading].into_iter().chain(details)))
    }

    pub(crate) fn finish(self, statuses: &[Status]) -> Result<(), WriteError> {
        let passed = statuses.iter().filter(|&&status| status == Status::Passed).count();
        self.style.print(&[
            String::new(),
            format!("{passed} of {} passed", statuses.len()),
            format!("results: {}", shown(&self.path.to_string_lossy())),
        ])
    }
}
