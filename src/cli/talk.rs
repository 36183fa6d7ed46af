//! `voxcheck talk`: a person types to a bot.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::mpsc;

use super::engine_flags::EngineFlags;
use super::run_flags::ConnectionFlags;
use super::{Exit, Refusal, TypedFlags, phone_flags, signals};
use crate::outcome::{Outcome, Status};
use crate::report::{self, WriteError, talk};
use crate::scenario::{EventKind, Expectation, Feature, Modality, Scenario, Turn, WireKind};
use crate::session::{Progress, Talk};
use crate::suite::{CallOptions, Plan};
use crate::text::{has_words, printable};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The bot's URL: ws://, sip: or as --wire has it; credentials in it are never shown or saved
    #[arg(long, value_name = "URL", default_value = "ws://localhost:7860/ws")]
    bot_url: String,
    /// Speaks each line and listens to the reply, even on a wire that has text
    #[arg(long)]
    speak: bool,
    /// Writes the exchange as a scenario, with checks to edit; no file is replaced
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Prints each step as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: ConnectionFlags,
    #[command(flatten)]
    engines: EngineFlags,
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    typed.refuse(
        &["redact", "allow-small-judge"],
        "on `talk`, which saves no call and judges nothing",
    )?;
    let options = CallOptions { engines: args.engines.engines()?, ..args.connection.options()? };
    if let Some(path) = &args.save {
        refuse_unwritable(path)?;
    }
    let wire = args.connection.wire.implied_by(&args.bot_url);
    let is_spoken = args.speak || !wire.capabilities().has(Feature::Text);
    let (url, outline) = (wire.whole_url(&args.bot_url), outline(wire, is_spoken));
    let plan = Plan::against(&url, vec![outline.clone()], None).map_err(Refusal::usage)?;
    phone_flags::refuse_idle(typed, &plan)?;
    options.check(&plan)?;

    let cancel = signals::interruption().map_err(Refusal::undecided)?;
    let session = options.attempt(&outline, &url, 1, 0).map_err(Refusal::usage)?;
    let session = session.cancel_on(cancel.clone()).on_progress(|progress| match progress {
        Progress::StandIn(note) => report::remark(&format!("note: {}", printable(note))),
        Progress::Listening(at) => {
            report::remark(&format!("waiting for the bot to connect to {at}"))
        }
        _ => {}
    });
    let (steps, json, is_live) =
        (Arc::new(Mutex::new(Vec::new())), args.json, io::stdin().is_terminal());
    let kept = steps.clone();
    let tell = move |step: Talk| {
        // A closed pipe loses the view, and not the scenario.
        let _ = match &step {
            Talk::Prompt if is_live => report::print(io::stderr(), "you: "),
            Talk::Prompt => Ok(()),
            _ if json => report::print_line(&serde_json::json!(step).to_string()),
            _ => talk::line(&step, is_live).map_or(Ok(()), |line| report::print_line(&line)),
        };
        kept.lock().unwrap_or_else(PoisonError::into_inner).push(step);
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(Refusal::undecided)?;
    let talked = runtime.block_on(session.talk(typed_lines(), tell));
    runtime.shutdown_background();

    let steps = steps.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(path) = &args.save {
        save(path, &steps, wire, is_spoken)?;
    }
    let is_fault = |step: &Talk| matches!(step, Talk::Unanswered | Talk::Ended { reason: Some(_) });
    match talked {
        Err(failure) if !cancel.is_cancelled() => {
            report::remark(&format!("error: {}", printable(&failure.reason)));
            let status = Outcome { failures: vec![failure], ..Outcome::default() }.status();
            Ok(if status == Status::Failed { Exit::Failed } else { Exit::Undecided })
        }
        _ => Ok(if steps.iter().any(is_fault) { Exit::Failed } else { Exit::Passed }),
    }
}

/// A scenario that has the engines and the greeting that a typed call needs.
fn outline(wire: WireKind, is_spoken: bool) -> Scenario {
    let turns = [Turn::default(), Turn::saying("Hello")];
    let turns = turns.map(|turn| turn.expecting(Expectation::new(EventKind::Response)));
    let mut scenario = Scenario { wire, ..Scenario::scripted("talk", turns.into()) };
    if is_spoken {
        (scenario.user.modality, scenario.judge.modality) = (Modality::Audio, Modality::Audio);
    }
    scenario
}

/// Standard input's lines that have something to say.
fn typed_lines() -> mpsc::Receiver<String> {
    let (sender, lines) = mpsc::channel(1);
    std::thread::spawn(move || {
        for line in io::stdin().lines() {
            let Ok(line) = line else { return report::warn("standard input is not UTF-8 text") };
            let line = line.trim_start_matches('\u{feff}').trim();
            if has_words(line) && sender.blocking_send(line.into()).is_err() {
                return;
            }
        }
    });
    lines
}

/// Before the call, so that no exchange is typed only to be lost.
fn refuse_unwritable(path: &Path) -> Result<(), Refusal> {
    match File::create_new(path).and_then(|_| std::fs::remove_file(path)) {
        Ok(()) => Ok(()),
        Err(error) => {
            Err(Refusal::usage(format!("cannot make {path:?}: {error}; name a new file")))
        }
    }
}

fn save(path: &Path, steps: &[Talk], wire: WireKind, is_spoken: bool) -> Result<(), Refusal> {
    if !steps.iter().any(|step| matches!(step, Talk::Heard { .. } | Talk::Tool { .. })) {
        report::warn("the bot said nothing, so there is no scenario to save");
        return Ok(());
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let text = talk::scenario(&name, steps, wire, is_spoken);
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(WriteError::at(path))?;
    report::remark(&format!("saved {path:?}"));
    Ok(())
}
