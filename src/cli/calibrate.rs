//! `voxcheck calibrate`: the judge's agreement with labelled cases.

use std::path::PathBuf;
use std::time::Instant;

use indicatif::ProgressBar;

use super::engine_flags::EngineFlags;
use super::{Exit, Refusal, TypedFlags};
use crate::judge::{FitError, Judge, JudgedCase, LocalJudge, read_cases};
use crate::report::{agreement, print_line, remark};
use crate::scenario::JudgeSettings;

#[derive(clap::Args)]
pub(super) struct Args {
    /// One JSON object a line, with kind, criterion, conversation and label
    #[arg(value_name = "CASES.jsonl")]
    cases: PathBuf,
    /// The model to judge with: a catalogue name or a .gguf file [default: the profile's]
    #[arg(long)]
    model: Option<String>,
    /// Fit the model's thresholds to these cases, and save them in the model store for every run
    #[arg(long)]
    fit: bool,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engines: EngineFlags,
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    typed.refuse(&["any-sound"], "on `calibrate`, which hears nothing")?;
    let cases = read_cases(&args.cases).map_err(Refusal::usage)?;
    let mut settings = JudgeSettings::default();
    settings.engine.service = Some("llama".into());
    settings.engine.model = args.model;
    let engines = args.engines.engines()?;
    let criteria = Vec::from_iter(cases.iter().map(|case| &*case.question.criterion));
    let mut judge = LocalJudge::new(&engines, &settings, &criteria)?.engine;

    let bar = ProgressBar::new(cases.len() as u64);
    if args.fit {
        let path = judge.fit(&cases, || bar.inc(1)).map_err(|error| match error {
            FitError::TooFewCases(message) => Refusal::usage(message),
            FitError::Engine(error) => error.into(),
        })?;
        bar.suspend(|| {
            remark(&format!(
                "Runs with this model now use the thresholds in {}; delete it to undo that.\n\
                 These figures are on the cases of the fit: check them on others.",
                path.display()
            ));
        });
        bar.reset();
    }
    judge.load_thresholds()?;
    judge.prepare()?;

    let mut judged = Vec::new();
    for case in &cases {
        let start = Instant::now();
        let (verdict, findings) = judge.examine(&case.question).map_err(|error| {
            Refusal::undecided(format!("{}:{}: {error}", args.cases.display(), case.line))
        })?;
        judged.push(JudgedCase { case, verdict, findings, took: start.elapsed() });
        bar.inc(1);
    }
    bar.finish_and_clear();
    if judge.has_used_cache() {
        remark("Some answers came from the cache; pass --no-cache for true times.");
    }

    print_line(&match args.json {
        true => agreement::summary(&judge, engines.backend()?, &judged).to_string(),
        false => agreement::tables(&args.cases, &judge, &judged),
    })?;
    Ok(Exit::Passed)
}
