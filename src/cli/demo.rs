//! `voxcheck demo`.

use super::engine_flags::EngineFlags;
use super::run_flags::{OutputFlags, UnsureFlag};
use super::{Exit, Refusal};
use crate::demo::{self, Bot, DemoOptions};
use crate::engines::Engines;
use crate::report::{self, OutputPaths, Style};
use crate::scenario::{Expectation, Plot, Scenario};
use crate::suite::{CallOptions, Gate, Plan};
use crate::text::printable;

/// What a failure calls the built-in scenario's file.
const SCENARIO_FILE: &str = "scenarios/demo.yaml";

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    unsure: UnsureFlag,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    engines: EngineFlags,
}

pub(super) fn run(args: Args) -> Result<Exit, Refusal> {
    args.output.check()?;
    let engines = args.engines.engines()?;
    let mut scenarios = scenarios()?;
    for scenario in &mut scenarios {
        drop_evals_without_a_judge(scenario, &engines)?;
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let start = Bot::start(DemoOptions { port: 0, engines: engines.clone(), timing_only: None });
    let bot = runtime.map_err(Refusal::undecided)?.block_on(start)?;

    let plan = Plan::against(&bot.url(), scenarios, None).map_err(Refusal::usage)?;
    let options =
        CallOptions { engines, fail_when_unsure: args.unsure.fails(), ..CallOptions::default() };
    options.check(&plan)?;
    let paths = OutputPaths::new(args.output.folder()?, true);
    let style = Style { verbose: true, ..args.output.style() };
    super::execute::execute(plan, options, Gate::AllPass, paths, style)
}

/// The built-in file, read as any user's is.
fn scenarios() -> Result<Vec<Scenario>, Refusal> {
    let unwritten = |error| Refusal::undecided(format!("cannot write a temporary file: {error}"));
    let file = tempfile::NamedTempFile::with_suffix(".yaml").map_err(unwritten)?;
    std::fs::write(&file, demo::SCENARIO).map_err(unwritten)?;
    let mut scenarios = Scenario::load(&file).map_err(Refusal::undecided)?;
    let checks = scenarios.iter_mut().flat_map(expectations);
    for location in checks.filter_map(|check| check.location.as_mut()) {
        location.file = SCENARIO_FILE.into();
    }
    Ok(scenarios)
}

/// The smallest profile's model is no judge, and the rest of the demo is still worth seeing.
fn drop_evals_without_a_judge(scenario: &mut Scenario, engines: &Engines) -> Result<(), Refusal> {
    let model = engines.judge_model(&scenario.judge.engine)?.engine;
    if model.can_judge || engines.options().allow_small_judge {
        return Ok(());
    }
    for criterion in expectations(scenario).filter_map(|check| check.eval.take()) {
        report::warn(&format!(
            "{} is too small to judge, so the demo leaves out `eval: {}`; --profile cpu judges it",
            model.name,
            printable(&criterion)
        ));
    }
    Ok(())
}

fn expectations(scenario: &mut Scenario) -> impl Iterator<Item = &mut Expectation> {
    let turns = match &mut scenario.plot {
        Plot::Script(script) => &mut script.turns[..],
        _ => &mut [],
    };
    turns.iter_mut().flat_map(|turn| &mut turn.expect)
}
