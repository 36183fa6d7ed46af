//! `voxcheck judge`: saved conversations against a rubric.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::engine_flags::EngineFlags;
use super::run_flags::UnsureFlag;
use super::{Exit, Refusal, TypedFlags};
use crate::assess::{Judging, assess_conversation};
use crate::judge;
use crate::outcome::Status;
use crate::report::{self, FileKind, JudgedFiles, Style};
use crate::scenario::Rubric;
use crate::store::read_conversation;
use crate::text::printable;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The scenario file that holds the rubric or simulation
    #[arg(value_name = "SCENARIO")]
    file: PathBuf,
    /// Conversation files, as a simulation or Pipecat saves them
    #[arg(required = true, value_name = "CONVERSATION")]
    conversations: Vec<PathBuf>,
    /// Which one to judge by, if the file has several; with or without the file's name
    #[arg(short, long, value_name = "NAME")]
    scenario: Option<String>,
    /// The file of results, a line for each conversation
    #[arg(short, long, value_name = "FILE", default_value = "judged.jsonl")]
    output: PathBuf,
    /// Has no effect: one model judges one conversation at a time, on all its threads
    #[arg(short, long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Prints the reason and each metric's score, for a pass too
    #[arg(short, long)]
    verbose: bool,
    /// Prints the result lines too; progress goes to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    unsure: UnsureFlag,
    #[command(flatten)]
    engines: EngineFlags,
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    typed.refuse(&["any-sound"], "on `judge`, which hears nothing")?;
    if args.concurrency.is_some_and(|count| count.get() > 1) {
        report::remark("note: --concurrency is Pipecat's; one conversation is judged at a time");
    }
    let rubrics = Rubric::load(&args.file).map_err(Refusal::usage)?;
    let rubric = pick(rubrics, args.scenario.as_deref())?;
    let is_timed =
        !rubric.budgets.is_empty() || rubric.metrics.iter().any(|it| !it.needs_only_words());
    if is_timed && !rubric.is_borrowed {
        return Err(Refusal::usage(
            "a conversation has no timing for the rubric's measures; `voxcheck score` takes recordings",
        ));
    }
    let conversations = args.conversations.iter().map(|path| read_conversation(path));
    let conversations = conversations.collect::<Result<Vec<_>, _>>().map_err(Refusal::usage)?;
    if args.conversations.iter().chain([&args.file]).any(|input| is_same_file(input, &args.output))
    {
        return Err(Refusal::usage("--output is one of the files to read; name another"));
    }
    FileKind::Verdicts.check_replaceable(&args.output)?;

    let chosen = judge::local(&args.engines.engines()?, &rubric.judge, &rubric.criteria())?;
    chosen.stand_in.iter().for_each(|note| report::warn(&printable(note)));
    chosen.engine.prepare()?;
    let style = Style { json: args.json, verbose: args.verbose, ..Style::default() };
    let mut results = JudgedFiles::create(&args.output, &rubric.name, chosen.engine.name(), style)?;
    let judging = Judging { judge: &*chosen.engine, accepts_unsure: !args.unsure.fails() };

    let mut statuses = Vec::new();
    for (path, conversation) in args.conversations.iter().zip(&conversations) {
        let (assessment, failures) = assess_conversation(&rubric, conversation, judging);
        results.add(path, conversation, &assessment, &failures)?;
        statuses.push(Status::of(&failures));
    }
    results.finish(&statuses)?;
    Ok(match (statuses.contains(&Status::Failed), statuses.contains(&Status::Error)) {
        (true, _) => Exit::Failed,
        (_, true) => Exit::Undecided,
        _ => Exit::Passed,
    })
}

pub(super) fn pick(mut rubrics: Vec<Rubric>, name: Option<&str>) -> Result<Rubric, Refusal> {
    let names = Vec::from_iter(rubrics.iter().map(|one| printable(&one.name))).join(", ");
    if let Some(name) = name {
        rubrics.retain(|one| one.name == name || one.name.ends_with(&format!("/{name}")));
    }
    match (<[Rubric; 1]>::try_from(rubrics), name) {
        (Ok([only]), _) => Ok(only),
        (Err(none), Some(name)) if none.is_empty() => Err(Refusal::usage(format!(
            "the file has no rubric or simulation {name:?}; it has {names}"
        ))),
        (Err(_), _) => Err(Refusal::usage(format!("pick one with --scenario: {names}"))),
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
