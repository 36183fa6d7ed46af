//! The runs to make, in order.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::file_names::FileNames;
use super::spawn::BotCommand;
use super::{RunId, Shard};
use crate::outcome::Outcome;
use crate::recorded::Source;
use crate::redact::Redaction;
use crate::scenario::{Plot, Scenario, WireKind};
use crate::session::Scorer;
use crate::store::call_folder::{self, OUTCOME};
use crate::text::Locale;
use crate::timeline::Timeline;

/// The most runs in one plan.
pub(super) const MAX_RUNS: usize = 100_000;

/// Why there is no plan.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PlanError {
    #[error("the `spawn` command {command:?} {problem}")]
    Spawn { command: String, problem: String },
    #[error("{label:?}: its {what} {path:?} does not exist; {fix}")]
    Missing { label: String, what: &'static str, path: PathBuf, fix: &'static str },
    #[error("that is more than {MAX_RUNS} runs; lower the repeat, or a simulation's `runs`")]
    TooManyRuns,
}

/// The runs to make, which start in this order, as far as their limits allow.
#[derive(Default)]
pub(crate) struct Plan {
    pub(super) runs: Vec<Run>,
    pub(crate) concurrency: usize,
    /// The time over which the first runs begin.
    pub(crate) ramp: Duration,
    /// Whether these are only the runs that an interrupted plan got to.
    pub(crate) is_incomplete: bool,
    /// A digest of all the runs, if these are only one shard's.
    pub(crate) whole: Option<String>,
    file_names: FileNames,
}

/// One attempt at one scenario with one bot.
pub(super) struct Run {
    pub(super) id: RunId,
    pub(super) work: Work,
    /// The same for all attempts of one bot at one scenario, and counted from 0.
    pub(super) pair: usize,
    pub(super) group: RunGroup,
}

/// Runs that share a limit on how many go at once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct RunGroup {
    pub(super) index: usize,
    pub(super) limit: Option<usize>,
}

/// What a run does.
#[derive(Clone)]
pub(crate) enum Work {
    /// Calls a bot that is listening. The URL may hold credentials.
    Call { scenario: Arc<Scenario>, url: String },
    /// Starts a bot for this run alone, and calls it.
    Spawn { scenario: Arc<Scenario>, command: Arc<BotCommand> },
    /// Scores a saved call, by its own scenario or an edited one.
    Replay { call_dir: PathBuf, edited: Option<Arc<Scenario>> },
    /// Scores a recording of a call.
    Score { scenario: Arc<Scenario>, source: Source, scorer: Arc<Scorer> },
    /// Takes the outcome that an interrupted plan left in this call's folder.
    Kept(PathBuf),
    /// Repeats what a saved run came to, where it left no call to score.
    Restate(Box<Outcome>),
}

impl Plan {
    /// Each of `scenarios`, `repeat` times or as often as it asks, one at a time, against the bot at `url`.
    pub(crate) fn against(
        url: &str,
        scenarios: Vec<Scenario>,
        repeat: Option<usize>,
    ) -> Result<Self, PlanError> {
        let runs = |scenario: &Scenario| repeat.unwrap_or(scenario.runs());
        if scenarios.iter().map(runs).sum::<usize>() > MAX_RUNS {
            return Err(PlanError::TooManyRuns);
        }
        let shown = crate::transport::shown_url(url);
        Ok(Self::in_turn(scenarios.into_iter().flat_map(|scenario| {
            let (only, attempts) = (RunId::only(&shown, &scenario), runs(&scenario));
            let work = Work::Call { scenario: scenario.into(), url: url.to_owned() };
            (1..=attempts).map(move |attempt| {
                let number = if attempts > 1 { format!("__{attempt:03}") } else { String::new() };
                let file_name = format!("{}{number}", only.file_name);
                (RunId { attempt, attempts, file_name, ..only.clone() }, work.clone())
            })
        })))
    }

    /// `runs`, one at a time. Repeated ones are paired by their label and scenario.
    pub(crate) fn in_turn(runs: impl IntoIterator<Item = (RunId, Work)>) -> Self {
        let mut plan = Self::with_concurrency(1);
        let (mut repeated, mut pairs) = (HashMap::new(), 0);
        for (id, work) in runs {
            let pair = match id.attempts {
                1 => pairs,
                _ => *repeated.entry((id.label.clone(), id.scenario.clone())).or_insert(pairs),
            };
            pairs += usize::from(pair == pairs);
            plan.push(Run { id, work, pair, group: RunGroup::default() });
        }
        plan
    }

    /// The wires of its calls, each once.
    pub(crate) fn wires(&self) -> BTreeSet<WireKind> {
        let wire = |run: &Run| match &run.work {
            Work::Call { scenario, .. } | Work::Spawn { scenario, .. } => Some(scenario.wire),
            _ => None,
        };
        self.runs.iter().filter_map(wire).collect()
    }

    pub(super) fn with_concurrency(concurrency: usize) -> Self {
        Self { concurrency, ..Self::default() }
    }

    /// Adds `run`, and makes its file name safe and unique.
    pub(super) fn push(&mut self, mut run: Run) {
        run.id.file_name = self.file_names.claim(&run.id.file_name);
        self.runs.push(run);
    }

    /// Masks the matrices' values where they name a run, which no call's own redaction reaches.
    pub(crate) fn redact(&mut self, redaction: &Redaction) {
        let redactor = redaction.of_call(&Timeline::default(), Locale::default());
        for RunId { scenario, variables, file_name, .. } in
            self.runs.iter_mut().map(|run| &mut run.id)
        {
            variables.values_mut().for_each(|value| *value = redactor.text(value));
            if redactor.text(scenario) != *scenario {
                *scenario = redactor.text(scenario);
                *file_name = self.file_names.claim(&scenario.replace('/', "__"));
            }
        }
    }

    /// Keeps one shard's share. A pair's attempts stay together, so that its pass rate is whole,
    /// and file names stay as they were, so that shards' files can be put side by side.
    pub(crate) fn keep_shard(&mut self, shard: Shard) {
        let names = Vec::from_iter(self.file_names()).join("\n");
        self.whole = Some(crate::models::sha256_hex(names.as_bytes()));
        self.runs.retain(|run| run.pair % shard.count == shard.number - 1);
    }

    /// Keeps each recording's outcome from among the saved `calls`. Tells whether they are all of
    /// this very plan, and else changes nothing.
    pub(crate) fn resume_from(&mut self, calls: &[PathBuf]) -> bool {
        let places: HashMap<_, _> = self
            .runs
            .iter()
            .enumerate()
            .map(|(place, run)| (OsStr::new(&run.id.file_name), place))
            .collect();
        let fingerprint = |scenario: &Scenario| match &scenario.plot {
            Plot::Recording(recorded) => Some(recorded.fingerprint.clone()),
            _ => None,
        };
        let mut kept = Vec::new();
        for dir in calls {
            let Some(&place) = dir.file_name().and_then(|name| places.get(name)) else {
                return false;
            };
            let Work::Score { scenario, .. } = &self.runs[place].work else { return false };
            match call_folder::saved_scenario(dir).ok().filter(|_| dir.join(OUTCOME).is_file()) {
                Some(saved) if fingerprint(&saved) != fingerprint(scenario) => return false,
                saved => kept.extend(saved.map(|_| (place, dir.clone()))),
            }
        }
        kept.into_iter().for_each(|(place, dir)| self.runs[place].work = Work::Kept(dir));
        !calls.is_empty()
    }

    /// The scenario of each bot and scenario that the plan calls.
    pub(crate) fn scenarios(&self) -> Vec<Arc<Scenario>> {
        let firsts = self.runs.iter().filter(|run| run.id.attempt == 1);
        let called = firsts.filter_map(|run| match &run.work {
            Work::Call { scenario, .. } | Work::Spawn { scenario, .. } => Some(scenario.clone()),
            _ => None,
        });
        called.collect()
    }

    /// What each run's files are named, less their suffixes.
    pub(crate) fn file_names(&self) -> impl Iterator<Item = &str> {
        self.runs.iter().map(|run| run.id.file_name.as_str())
    }

    /// Whether any bot's command has `{python}` in it.
    pub(crate) fn uses_python(&self) -> bool {
        let names_python = |run: &Run| matches!(&run.work, Work::Spawn { command, .. } if command.template.names_python());
        self.runs.iter().any(names_python)
    }

    /// The most runs that go at once.
    pub(crate) fn width(&self) -> usize {
        self.concurrency.min(self.runs.len())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_share_out_every_run_once() {
        let file_names = |shard: &str| {
            let scenarios = (0..5).map(|_| Scenario::scripted("a/b", Vec::new()));
            let mut plan = Plan::against("ws://127.0.0.1/ws", scenarios.collect(), None).unwrap();
            plan.keep_shard(shard.parse().unwrap());
            plan.runs.into_iter().map(|run| run.id.file_name).collect::<Vec<_>>()
        };
        assert_eq!(file_names("1/2"), ["a__b", "a__b-3", "a__b-5"]);
        assert_eq!(file_names("2/2"), ["a__b-2", "a__b-4"]);
    }
}
