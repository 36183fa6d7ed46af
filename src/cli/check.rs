//! `voxcheck check`: validates scenarios and manifests, or prints their JSON Schema.

use std::path::PathBuf;

use serde_json::json;

use super::engine_flags::{self, EngineFlags};
use super::{Exit, Refusal, TypedFlags};
use crate::judge::LocalJudge;
use crate::report::demands::Divided;
use crate::report::{print_line, warn};
use crate::scenario::{self, Checked, LoadError, WireKind};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Scenario files, manifests, or folders of them
    #[arg(value_name = "PATH", required_unless_present = "schema")]
    paths: Vec<PathBuf>,
    /// Also refuses what this wire cannot carry; an entry of a manifest may name its own
    #[arg(long, value_parser = super::run_flags::wire_parser())]
    wire: Option<WireKind>,
    /// Prints the counts, errors and warnings as one JSON object
    #[arg(long)]
    json: bool,
    /// Also shows the demands that the judge divides each criterion into. Needs its model
    #[arg(long)]
    explain: bool,
    /// Prints a JSON Schema for editors, and checks nothing
    #[arg(long, value_name = "OF", num_args = 0..=1, default_missing_value = "scenario")]
    #[arg(conflicts_with_all = ["paths", "wire", "explain"])]
    schema: Option<Format>,
    #[command(flatten)]
    engines: EngineFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Scenario,
    Manifest,
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    typed.refuse(&["any-sound"], "on `check`, which hears nothing")?;
    if !args.explain {
        typed.refuse(&engine_flags::OF_THE_JUDGE, "without --explain")?;
    }
    if let Some(format) = args.schema {
        let schema = match format {
            Format::Scenario => scenario::scenario_schema(),
            Format::Manifest => scenario::manifest_schema(),
        };
        print_line(&format!("{schema:#}"))?;
        return Ok(Exit::Passed);
    }
    let checked = scenario::check_paths(&args.paths, args.wire);
    let explains = args.explain && checked.error.is_none();
    let divided = if explains { divide(&checked, &args.engines)? } else { Vec::new() };
    if args.json {
        let mut report = report(&checked);
        if explains {
            report["criteria"] = json!(divided);
        }
        print_line(&report.to_string())?;
        return Ok(if checked.error.is_some() { Exit::Usage } else { Exit::Passed });
    }
    checked.warnings.iter().for_each(|warning| warn(&warning.to_string()));
    for criterion in &divided {
        print_line(&criterion.to_string())?;
    }
    match checked.error {
        Some(error) => Err(Refusal::usage(error)),
        None => Ok(print_line(&summary(&checked)).map(|()| Exit::Passed)?),
    }
}

fn divide<'a>(checked: &'a Checked, flags: &EngineFlags) -> Result<Vec<Divided<'a>>, Refusal> {
    let (engines, mut divided) = (flags.engines()?, Vec::new());
    for asker in checked.criteria.iter().filter(|it| !it.criteria.is_empty()) {
        let judge = LocalJudge::new(&engines, &asker.judge, &[])?.engine;
        for criterion in &asker.criteria {
            let demands = judge.demands(criterion)?;
            divided.push(Divided { scenario: &asker.name, criterion, demands });
        }
    }
    Ok(divided)
}

fn report(checked: &Checked) -> serde_json::Value {
    json!({
        "schema": 1,
        "valid": checked.error.is_none(),
        "scenario_files": checked.scenario_files,
        "scenarios": checked.scenarios,
        "rubrics": checked.rubrics,
        "manifests": checked.manifests,
        "errors": checked.error.as_ref().map_or(&[][..], LoadError::problems),
        "warnings": checked.warnings,
    })
}

fn summary(checked: &Checked) -> String {
    let counts = [
        (checked.scenario_files, "scenario file"),
        (checked.scenarios, "scenario"),
        (checked.rubrics, "rubric"),
        (checked.manifests, "manifest"),
        (checked.warnings.len(), "warning"),
    ];
    let shown = counts.into_iter().filter(|&(count, _)| count > 0);
    let shown =
        shown.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
    format!("valid: {}", shown.collect::<Vec<_>>().join(", "))
}
