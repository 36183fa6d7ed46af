//! `voxcheck calibrate`: the judge's agreement with labelled cases.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use indicatif::ProgressBar;
use serde_json::json;

use super::engine_flags::EngineFlags;
use super::{Exit, Refusal};
use crate::engines::Backend;
use crate::judge::{Agreement, Answer, FitError, Judge, Judged, LocalJudge, read_cases};
use crate::scenario::JudgeSettings;
use crate::text::printable;
use crate::timeline::Message;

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

pub(super) fn run(args: Args) -> Result<Exit, Refusal> {
    let cases = read_cases(&args.cases).map_err(Refusal::usage)?;
    let mut settings = JudgeSettings::default();
    settings.engine.service = Some("llama".into());
    settings.engine.model = args.model;
    let engines = args.engines.engines();
    let mut judge = LocalJudge::new(&engines, &settings)?.engine;

    let bar = ProgressBar::new(cases.len() as u64);
    if args.fit {
        let path = judge.fit(&cases, || bar.inc(1)).map_err(|error| match error {
            FitError::TooFewCases(message) => Refusal::usage(message),
            FitError::Engine(error) => error.into(),
        })?;
        bar.suspend(|| {
            anstream::eprintln!(
                "Runs with this model now use the thresholds in {}; delete it to undo that.\n\
                 These figures are on the cases of the fit: check them on others.",
                path.display()
            );
        });
        bar.reset();
    }
    judge.load_thresholds()?;
    judge.prepare()?;

    let mut judged = Vec::new();
    for case in &cases {
        let start = Instant::now();
        let verdict = judge.judge(&case.question).map_err(|error| {
            Refusal::undecided(format!("{}:{}: {error}", args.cases.display(), case.line))
        })?;
        judged.push(Judged { case, verdict, took: start.elapsed() });
        bar.inc(1);
    }
    bar.finish_and_clear();
    if judge.has_used_cache() {
        anstream::eprintln!("Some answers came from the cache; pass --no-cache for true times.");
    }

    let mut out = anstream::stdout().lock();
    let written = match args.json {
        true => writeln!(out, "{}", summary(&judge, engines.backend()?, &judged)),
        false => write_tables(&mut out, &args.cases, &judge, &judged),
    };
    written.map_err(|error| Refusal::undecided(format!("cannot write the summary: {error}")))?;
    Ok(Exit::Passed)
}

fn summary(judge: &LocalJudge, backend: Backend, judged: &[Judged]) -> serde_json::Value {
    let wrong =
        judged.iter().filter(|one| !one.is_right()).map(|Judged { case, verdict, .. }| {
            json!({
                "line": case.line,
                "tag": case.tag,
                "criterion": case.question.criterion,
                "label": case.label,
                "verdict": verdict,
            })
        });
    let mut summary = json!(Agreement::of(judged));
    summary["schema"] = json!(1);
    summary["judge"] = json!(judge.name());
    summary["backend"] = json!(backend.to_string());
    summary["thresholds"] = json!(judge.thresholds());
    summary["by_tag"] = json!(Agreement::by_tag(judged));
    summary["verdicts"] = judged
        .iter()
        .map(|Judged { case, verdict, took }| {
            json!({"line": case.line, "verdict": verdict, "seconds": took.as_secs_f64()})
        })
        .collect();
    summary["wrong"] = wrong.collect();
    summary
}

fn write_tables(
    out: &mut impl Write,
    path: &Path,
    judge: &LocalJudge,
    judged: &[Judged],
) -> io::Result<()> {
    for Judged { case, verdict, .. } in judged.iter().filter(|one| !one.is_right()) {
        let doubt = if verdict.unsure { ", unsure" } else { "" };
        let (label, answer) = (word(case.label), word(verdict.answer));
        let place = format!("{}:{}", path.display(), case.line);
        writeln!(
            out,
            "{place}: labelled {label}, judged {answer} ({:.2}{doubt})",
            verdict.confidence
        )?;
        writeln!(out, "  criterion: {}", printable(&case.question.criterion))?;
        let last = match case.question.conversation.last() {
            Some(Message::User { content } | Message::Assistant { content }) => content.clone(),
            Some(Message::ToolCall { name, arguments, .. }) => {
                format!("{name} {}", json!(arguments))
            }
            None => String::new(),
        };
        writeln!(out, "  ends with: {}\n", printable(&last))?;
    }

    let by_tag =
        Agreement::by_tag(judged).into_iter().map(|(tag, figures)| (printable(tag), figures));
    let rows: Vec<_> = by_tag.chain([("all".into(), Agreement::of(judged))]).collect();
    let width = rows.iter().map(|(tag, _)| tag.chars().count()).max().unwrap_or_default();
    let percent =
        |rate: Option<f64>| rate.map_or("-".into(), |rate| format!("{:.1}%", rate * 100.0));
    writeln!(out, "Judged by {}", printable(&judge.name()))?;
    writeln!(
        out,
        "{:width$}  cases   right  false passes  false fails  unsure  right if sure  s/case",
        "tag"
    )?;
    for (tag, row) in rows {
        writeln!(
            out,
            "{tag:width$}  {:5}  {:>6}  {:>12}  {:>11}  {:>6}  {:>13}  {:6.2}",
            row.cases,
            percent(row.accuracy),
            format!("{} {:>6}", row.false_passes, percent(row.false_pass_rate)),
            format!("{} {:>6}", row.false_fails, percent(row.false_fail_rate)),
            percent(row.unsure_rate),
            percent(row.sure_accuracy),
            row.seconds_per_case,
        )?;
    }
    Ok(())
}

fn word(answer: Answer) -> &'static str {
    match answer {
        Answer::Yes => "yes",
        Answer::No => "no",
        Answer::Continue => "continue",
        Answer::NotApplicable => "not applicable",
    }
}
