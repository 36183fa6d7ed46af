//! `voxcheck replay`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::engine_flags::EngineFlags;
use super::judge::pick;
use super::run_flags::{OutputFlags, VerdictFlags};
use super::{Exit, Refusal, TypedFlags};
use crate::outcome::{Failure, FailureKind, Outcome, Status};
use crate::report::{self, OutputPaths, PlanEnding, SavedRun};
use crate::scenario::{self, Rubric, Scenario, WireKind};
use crate::store::call_folder;
use crate::suite::{CallOptions, Conclusion, Plan, RunId, ScenarioKind, Work};

type Runs = Vec<(RunId, Work)>;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run folder that --out wrote, or one call's folder within it
    dir: PathBuf,
    /// Edited scenarios, each to check the saved calls of its name; or a rubric, for recordings
    #[arg(long, value_name = "FILE")]
    scenario: Vec<PathBuf>,
    #[command(flatten)]
    verdict: VerdictFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    engines: EngineFlags,
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    typed.refuse(&["any-sound"], "on a replay, whose calls were heard already")?;
    args.output.check()?;
    let (mut runs, ending) = saved(&args.dir)?;
    if let (Some((id, _)), [file]) = (runs.first(), &args.scenario[..])
        && id.kind == ScenarioKind::Recording
    {
        let rubric = pick(Rubric::load(file).map_err(Refusal::usage)?, None)?;
        let scenarios =
            runs.iter().map(|(id, _)| rubric.for_recording(id.scenario.clone(), String::new()));
        runs = edited(runs.clone(), scenarios.collect())?;
    } else if !args.scenario.is_empty() {
        let loaded =
            scenario::load_paths(&args.scenario, WireKind::default()).map_err(Refusal::usage)?;
        loaded.warnings.iter().for_each(|warning| report::warn(warning));
        runs = edited(runs, loaded.files.into_iter().flat_map(|(_, all)| all).collect())?;
    }
    if args.output.out.as_ref().is_some_and(|out| holds(out, &args.dir)) {
        return Err(Refusal::usage("--out holds the calls to replay; name another folder"));
    }
    let options = CallOptions {
        engines: args.engines.engines()?,
        fail_when_unsure: args.verdict.fail_when_unsure(),
        ..CallOptions::default()
    };
    let mut paths = OutputPaths::new(args.output.folder()?, false);
    paths.replayed = Vec::from_iter(runs.iter().map(|(_, work)| match work {
        Work::Replay { call_dir, .. } => Some(call_dir.clone()),
        _ => None,
    }));
    let mut plan = Plan::in_turn(runs);
    if let Some(ending) = ending {
        paths.shard = ending.shard;
        plan.is_incomplete = ending.conclusion == Conclusion::Interrupted;
    }
    if plan.is_incomplete {
        report::warn("the saved run did not come to its end, so its replay cannot pass");
    }
    let gate = args.verdict.gate();
    super::execute::execute(plan, options, gate, paths, args.output.style())
}

/// Whether the run folder `out` is `dir`, or has it among its calls.
fn holds(out: &Path, dir: &Path) -> bool {
    let (Ok(out), Ok(dir)) = (out.canonicalize(), dir.canonicalize()) else { return false };
    dir == out || dir.ancestors().nth(2) == Some(&out)
}

/// The runs of a run folder and how their plan ended, or the one run of a call folder.
fn saved(dir: &Path) -> Result<(Runs, Option<PlanEnding>), Refusal> {
    if dir.join(call_folder::TIMELINE).is_file() {
        let scenario = call_folder::saved_scenario(dir).map_err(Refusal::usage)?;
        let id = RunId::only(&dir.to_string_lossy(), &scenario);
        return Ok((vec![(id, Work::Replay { call_dir: dir.to_owned(), edited: None })], None));
    }
    let runs = report::saved_runs(dir)
        .map_err(|error| Refusal::usage(format!("cannot read the results in {dir:?}: {error}")))?
        .filter(|runs| runs.iter().any(|run| run.call.is_some()))
        .ok_or_else(|| {
            Refusal::usage(format!(
                "{dir:?} holds no saved call; `run` and `suite` save them with --out"
            ))
        })?;
    let mut attempts = HashMap::new();
    for run in &runs {
        let most = attempts.entry((&run.name, &run.scenario)).or_insert(1);
        *most = run.attempt.max(*most);
    }
    let planned = |run: &SavedRun| {
        let id = RunId {
            bot: run.bot.clone(),
            label: run.name.clone(),
            scenario: run.scenario.clone(),
            kind: run.kind,
            variables: run.matrix.clone(),
            attempt: run.attempt,
            retry: 0,
            attempts: attempts[&(&run.name, &run.scenario)],
            file_name: run.scenario.clone(),
        };
        let work = match report::call_within(dir, run.call.as_deref()) {
            Some(call_dir) => Work::Replay { call_dir, edited: None },
            None => Work::Restate(Box::new(without_a_call(run))),
        };
        (id, work)
    };
    let ending = PlanEnding::open(dir, runs.len()).map_err(Refusal::usage)?;
    let ending = ending.unwrap_or_else(PlanEnding::unknown);
    Ok((runs.iter().map(planned).collect(), Some(ending)))
}

/// A run that never reached its bot keeps its verdict, unless that would be a pass on no evidence.
fn without_a_call(run: &SavedRun) -> Outcome {
    let saved = run.failures.iter().map(|one| Failure::new(one.kind, &one.event_name, &one.reason));
    let (scenario, skipped) = (run.scenario.clone(), run.skipped.clone());
    let mut outcome =
        Outcome { scenario, skipped, failures: saved.collect(), ..Outcome::default() };
    if outcome.status() == Status::Passed {
        outcome.failures.push(Failure::new(
            FailureKind::Error,
            Failure::HARNESS,
            "this run saved no call",
        ));
    }
    outcome
}

/// The runs that `scenarios` are edits of, with those edits. A lone call takes a lone scenario
/// whatever its name.
fn edited(mut runs: Runs, scenarios: Vec<Scenario>) -> Result<Runs, Refusal> {
    if let ([(id, _)], [scenario]) = (&mut runs[..], &scenarios[..]) {
        id.scenario.clone_from(&scenario.name);
    }
    let mut by_name = HashMap::new();
    for scenario in scenarios {
        if let Some(twin) = by_name.insert(scenario.name.clone(), Arc::new(scenario)) {
            return Err(Refusal::usage(format!(
                "two edited scenarios are named {:?}, and a saved call is found by its name; \
                 replay one call's folder with each",
                twin.name
            )));
        }
    }
    let (mut runs, others): (Vec<_>, Vec<_>) =
        runs.into_iter().partition(|(id, _)| by_name.contains_key(&id.scenario));
    if let (true, Some((id, _))) = (runs.is_empty(), others.first()) {
        return Err(Refusal::usage(format!(
            "nothing to replay: no edited scenario has the name of a saved one, such as {:?}",
            id.scenario
        )));
    }
    let called: HashSet<_> = runs.iter().map(|(id, _)| &id.scenario).collect();
    for name in by_name.keys().filter(|name| !called.contains(name)).collect::<BTreeSet<_>>() {
        report::warn(&format!("{name:?} has no saved call, so it is not checked"));
    }
    for (id, work) in &mut runs {
        if let Work::Replay { edited, .. } = work {
            *edited = by_name.get(&id.scenario).cloned();
        }
    }
    Ok(runs)
}
