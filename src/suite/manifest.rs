//! From a manifest to a plan.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::plan::{MAX_RUNS, PlanError, Run, RunGroup};
use super::spawn::{BotCommand, Template};
use super::{Plan, RunId, Selection, Work};
use crate::scenario::{Manifest, RunnerBody, Scenario, SuiteEntry};

const DEFAULT_BASE_PORT: u16 = 7900;
const DEFAULT_PYTHON: &str = "python3";

impl Plan {
    /// The selected runs of `manifest`. Every pair has its first attempt before any has its
    /// second, so that a slow spell of the machine falls on all bots alike.
    pub(crate) fn suite(manifest: &Manifest, selection: &Selection) -> Result<Self, PlanError> {
        let mut pairs = Vec::new();
        for (index, entry) in manifest.entries.iter().enumerate() {
            let spawn = manifest.spawn.as_deref().unwrap_or(entry.usual_spawn);
            let template = Template::parse(spawn)
                .map_err(|problem| PlanError::Spawn { command: spawn.into(), problem })?;
            let scenarios = entry.files.iter().flat_map(|(_, scenarios)| scenarios);
            let selected: Vec<_> =
                scenarios.filter(|one| selection.takes(Some(entry), one)).collect();
            if selected.is_empty() {
                continue;
            }
            let command = Arc::new(command(manifest, entry, template)?);
            for scenario in selected {
                pairs.push(Pair {
                    entry,
                    scenario,
                    work: Work::Spawn {
                        scenario: scenario.clone().into(),
                        command: command.clone(),
                    },
                    group: RunGroup { index, limit: entry.concurrency },
                    attempts: manifest.repeat.unwrap_or(scenario.runs()),
                });
            }
        }
        if pairs.iter().map(|pair| pair.attempts).fold(0, usize::saturating_add) > MAX_RUNS {
            return Err(PlanError::TooManyRuns);
        }

        let attempts_of =
            |(place, pair): (usize, &Pair)| (1..=pair.attempts).map(move |n| (n, place));
        let mut order: Vec<_> = pairs.iter().enumerate().flat_map(attempts_of).collect();
        order.sort_unstable();
        let mut plan = Self::with_concurrency(manifest.concurrency);
        for (attempt, place) in order {
            let pair = &pairs[place];
            plan.push(Run {
                id: pair.id(attempt),
                work: pair.work.clone(),
                pair: place,
                group: pair.group,
            });
        }
        Ok(plan)
    }
}

/// One bot and one scenario.
struct Pair<'a> {
    entry: &'a SuiteEntry,
    scenario: &'a Scenario,
    work: Work,
    group: RunGroup,
    attempts: usize,
}

impl Pair<'_> {
    /// The file name is the one that Pipecat gives a run's files.
    fn id(&self, attempt: usize) -> RunId {
        let Self { entry, attempts, .. } = *self;
        let id = RunId::only(&entry.bot, self.scenario);
        let number = (attempts > 1).then(|| format!("{attempt:03}"));
        let parts = [Some(&entry.bot), entry.name.as_ref(), Some(&id.file_name), number.as_ref()];
        let parts: Vec<_> =
            parts.into_iter().flatten().map(|part| part.replace('/', "_")).collect();
        RunId {
            label: entry.label().to_owned(),
            attempt,
            attempts,
            file_name: parts.join("__"),
            ..id
        }
    }
}

fn command(
    manifest: &Manifest,
    entry: &SuiteEntry,
    template: Template,
) -> Result<BotCommand, PlanError> {
    let require = |path: &Path, what, fix| {
        let missing =
            || PlanError::Missing { label: entry.label().into(), what, path: path.into(), fix };
        path.exists().then_some(()).ok_or_else(missing)
    };
    require(&entry.bot_path, "bot", "correct `bot` or `bots_dir`, or pass --bots-dir")?;
    if let Some(RunnerBody::Path(path)) = &entry.runner_body {
        require(path, "runner body", "its path starts at the manifest's folder")?;
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Ok(BotCommand {
        template,
        python: interpreter(manifest.python.as_deref().unwrap_or(DEFAULT_PYTHON)),
        bot_path: entry.bot_path.clone(),
        url: entry.url.clone(),
        body: entry.runner_body.clone(),
        base_port: manifest.base_port.unwrap_or(DEFAULT_BASE_PORT),
        threads: (cores / manifest.concurrency).max(1),
    })
}

/// A bot may start in another folder, so a path is made absolute. Links are not followed: that
/// would lead out of a virtual environment.
fn interpreter(python: &str) -> OsString {
    match std::path::absolute(python) {
        Ok(path) if python.contains('/') => path.into(),
        _ => python.into(),
    }
}
