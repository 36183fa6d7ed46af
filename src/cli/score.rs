//! `voxcheck score`: recordings of real calls against a rubric.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use super::engine_flags::EngineFlags;
use super::judge::pick;
use super::run_flags::{OutputFlags, RedactFlag, VerdictFlags};
use super::{Exit, Refusal, TypedFlags};
use crate::recorded::Sides;
use crate::report::{self, OutputPaths, RunFolder};
use crate::scenario::{Metric, Rubric};
use crate::session::Scorer;
use crate::suite::{CallOptions, Plan, Recordings, Shard};
use crate::text::printable;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file with `success`, `metrics` or `budgets`, as `judge` takes
    #[arg(value_name = "RUBRIC")]
    file: PathBuf,
    /// Recordings, or folders of them; mono files NAME-in and NAME-out are one call
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The bot's channel: 1 is the left or NAME-in, and 2 the right or NAME-out
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=2))]
    bot_channel: Option<u8>,
    /// Takes two mono files as channels 1 and 2 of one call, whatever their names
    #[arg(long)]
    pair: bool,
    /// Which rubric to score by, if the file has several
    #[arg(short, long, value_name = "NAME")]
    scenario: Option<String>,
    /// Transcribes both sides even if no check needs their words
    #[arg(long)]
    transcribe: bool,
    /// How many recordings are scored at once
    #[arg(short, long, value_name = "N", default_value = "2")]
    concurrency: NonZeroUsize,
    /// Scores only the I-th of N equal shares of the recordings; `auto` asks Slurm or Kubernetes
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    redact: RedactFlag,
    #[command(flatten)]
    verdict: VerdictFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    engines: EngineFlags,
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    typed
        .refuse(&["any-sound"], "on `score`, which must tell speech from a line's other sounds")?;
    args.output.check()?;
    let rubric = rubric(&args)?;
    let recordings = Recordings::find(&args.paths, args.pair).map_err(Refusal::usage)?;
    let saved =
        args.output.out.iter().flat_map(|out| ["calls", "recordings"].map(|name| out.join(name)));
    if saved.into_iter().any(|dir| recordings.has_any_under(&dir)) {
        return Err(Refusal::usage("--out holds the recordings to score; name another folder"));
    }
    if let Some(only) = recordings.only() {
        Sides::open(&only).map_err(Refusal::usage)?;
    }
    let bot_channel = usize::from(args.bot_channel.map_or_else(ask_for_channel, Ok)? - 1);
    let (engines, redaction) = (args.engines.engines()?, args.redact.redaction());
    let (sample, strict) =
        (rubric.for_recording(String::new(), String::new()), args.verdict.fail_when_unsure());
    let scorer = Scorer::new(&sample, engines, args.transcribe, redaction.clone(), strict)?;
    scorer.stand_ins.iter().for_each(|note| report::remark(&format!("note: {}", printable(note))));

    let settings = serde_json::json!([sample, scorer.names(), redaction, strict, bot_channel]);
    let runs = recordings.runs(&rubric, Arc::new(scorer), bot_channel, &settings, &redaction);
    let mut plan = Plan::in_turn(runs);
    plan.concurrency = args.concurrency.get();
    if let Some(shard) = args.shard {
        plan.keep_shard(shard);
        if plan.is_empty() {
            return Err(Refusal::usage(format!("shard {shard} is empty; use fewer shards")));
        }
    }
    let mut paths = OutputPaths::new(folder(&args.output, &mut plan)?, true);
    paths.shard = args.shard;
    super::execute::execute(
        plan,
        CallOptions::default(),
        args.verdict.gate(),
        paths,
        args.output.style(),
    )
}

fn rubric(args: &Args) -> Result<Rubric, Refusal> {
    let rubrics = Rubric::load(&args.file).map_err(Refusal::usage)?;
    let mut rubric = pick(rubrics, args.scenario.as_deref())?;
    let metrics = rubric.metrics.extract_if(.., |metric| !metric.suits_a_recording());
    let budgets = rubric.budgets.extract_if(.., |budget| !budget.measure.suits_a_recording());
    let names =
        metrics.map(|Metric { name, .. }| name).chain(budgets.map(|it| it.measure.to_string()));
    let left_out = Vec::from_iter(names).join(", ");
    if !left_out.is_empty() {
        report::remark(&format!("note: a recording does not show {}", printable(&left_out)));
    }
    Ok(rubric)
}

fn ask_for_channel() -> Result<u8, Refusal> {
    let question =
        "which channel is the bot's: 1 (the left, or NAME-in) or 2 (the right, or NAME-out)?";
    let mut answer = String::new();
    if io::stdin().is_terminal() {
        report::remark(question);
        io::stdin().read_line(&mut answer).map_err(Refusal::usage)?;
    }
    let how = "say so with --bot-channel; in a call.wav of voxcheck's it is 2";
    let channel = answer.trim().parse().ok().filter(|channel| (1..=2).contains(channel));
    channel.ok_or_else(|| Refusal::usage(format!("{question} {how}")))
}

/// Takes up a folder in which the same work was interrupted, and else claims it as any other.
fn folder(output: &OutputFlags, plan: &mut Plan) -> Result<Option<RunFolder>, Refusal> {
    if let Some(dir) = output.out.as_deref().filter(|_| !output.overwrite)
        && let Some(folder) = RunFolder::resume(dir, |calls| plan.resume_from(calls))?
    {
        report::remark(&format!("note: going on from where {dir:?} was interrupted"));
        return Ok(Some(folder));
    }
    Ok(output.folder()?)
}
