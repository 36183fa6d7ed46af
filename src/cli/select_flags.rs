//! The flags by which `run` and `suite` choose among scenarios.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Refusal;
use crate::outcome::Status;
use crate::report::{self, SavedRun};
use crate::store::call_folder;
use crate::suite::{Plan, Selection};

#[derive(clap::Args)]
#[command(next_help_heading = "Choosing")]
pub(super) struct SelectFlags {
    /// Only this scenario: FILE/NAME, or either half; a matrix's name takes all its rows
    #[arg(short, long, value_name = "NAME")]
    scenario: Option<String>,
    /// Only the scenarios with one of these tags
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    tag: Vec<String>,
    /// Leaves out the scenarios with any of these tags
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    skip_tag: Vec<String>,
    /// Only what failed, or was undecided, in this run folder
    #[arg(long, value_name = "DIR")]
    failed: Option<PathBuf>,
}

impl SelectFlags {
    pub(super) fn selection(&self) -> Result<Selection, Refusal> {
        let failed = self.failed.as_deref().map(failures).transpose()?;
        Ok(Selection {
            scenario: self.scenario.clone(),
            tags: self.tag.clone(),
            skipped_tags: self.skip_tag.clone(),
            failed: failed.map(|runs| runs.into_iter().map(|it| (it.name, it.scenario)).collect()),
            ..Selection::default()
        })
    }

    /// The scenario files that the failures of `--failed` came from.
    pub(super) fn failed_files(&self) -> Result<Vec<PathBuf>, Refusal> {
        let Some(dir) = &self.failed else { return Ok(Vec::new()) };
        let file = |run: &SavedRun| {
            let call = report::call_within(dir, run.call.as_deref())?;
            Some(call_folder::saved_scenario(&call).ok()?.location?.file)
        };
        let files = failures(dir)?.iter().map(file).collect::<Option<BTreeSet<_>>>();
        let unknown =
            || Refusal::usage(format!("{dir:?} does not say where its scenarios are; name them"));
        files.map(Vec::from_iter).ok_or_else(unknown)
    }

    /// Refuses a `plan` that would pass without trying a failure again, unless the user chose so.
    pub(super) fn refuse_lost(selection: &Selection, plan: &Plan) -> Result<(), Refusal> {
        let Selection {
            pattern: None,
            scenario: None,
            kind: None,
            tags,
            skipped_tags,
            failed: Some(failed),
        } = selection
        else {
            return Ok(());
        };
        let scenarios = plan.scenarios();
        let is_lost =
            |saved: &&String| !scenarios.iter().any(|it| Selection::was_saved_as(&it.name, saved));
        match failed.iter().map(|(_, name)| name).filter(is_lost).min() {
            Some(name) if tags.is_empty() && skipped_tags.is_empty() => {
                Err(Refusal::usage(format!(
                    "{name:?} failed, and is not among these scenarios; name its file, or choose with -s"
                )))
            }
            _ => Ok(()),
        }
    }
}

fn failures(dir: &Path) -> Result<Vec<SavedRun>, Refusal> {
    let runs = report::saved_runs(dir)
        .map_err(|error| Refusal::usage(format!("cannot read the results in {dir:?}: {error}")))?;
    let mut runs =
        runs.ok_or_else(|| Refusal::usage(format!("{dir:?} is no folder that --out wrote")))?;
    runs.retain(|run| matches!(run.status, Some(Status::Failed | Status::Error)));
    match runs.is_empty() {
        true => Err(Refusal::usage(format!("nothing to run: nothing failed in {dir:?}"))),
        false => Ok(runs),
    }
}
