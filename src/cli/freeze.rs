//! `voxcheck freeze`: a simulated or recorded call as a scripted scenario.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Exit, Refusal};
use crate::audio::{Side, write_wav};
use crate::freeze::freeze;
use crate::outcome::Status;
use crate::recorded::{Sides, Source};
use crate::report;
use crate::scenario::Plot;
use crate::store::call_folder;
use crate::suite::ScenarioKind;
use crate::text::printable;
use crate::timeline::{Sent, Timeline};

#[derive(clap::Args)]
pub(super) struct Args {
    /// One call's folder, or a run folder for its first failed simulation or recording
    #[arg(value_name = "RUN")]
    run: PathBuf,
    /// The scenario file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replaces that file if it exists
    #[arg(long, requires = "output")]
    overwrite: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Refusal> {
    let call = simulated_call(&args.run)?;
    let (header, _) = call_folder::open_timeline(&call).map_err(Refusal::usage)?;
    let (mut scenario, outcome) =
        (header.scenario, call_folder::saved_outcome(&call).map_err(Refusal::usage)?);
    let Some(simulated) = &outcome.simulation else {
        return Err(Refusal::usage(format!("{call:?} is not a simulated call, or a recording")));
    };
    let is_recording = matches!(scenario.plot, Plot::Recording(_));
    if header.is_redacted {
        return Err(Refusal::usage(format!("{call:?} is redacted, so it cannot be said again")));
    } else if is_recording && outcome.engines.transcription.is_none() {
        return Err(Refusal::usage("this recording was only timed; score it with --transcribe"));
    }
    if simulated.turns == 0 {
        return Err(Refusal::usage(format!("the caller in {call:?} said nothing to freeze")));
    }
    scenario.user.speech = scenario.user.speech.for_seed(simulated.seed);
    let timeline = call_folder::read_timeline(&call, |_| true).map_err(Refusal::usage)?;
    let clips = match &args.output {
        Some(file) if is_recording => Some(Clips::beside(file, args.overwrite)?),
        None if is_recording => {
            return Err(Refusal::usage("name a file with -o: the caller's audio goes beside it"));
        }
        _ => None,
    };
    let (conversation, assessment) = (&outcome.conversation, &simulated.assessment);
    let clip_of = |sent: &Sent| clips.as_ref().map(|clips| clips.name_of(sent));
    let frozen =
        freeze(&scenario, &timeline, conversation, assessment, simulated.ended_by, &clip_of);

    let how = match is_recording {
        true => outcome.status().to_string(),
        false => format!(
            "seed {}, {}, ended by {}",
            simulated.seed,
            outcome.status(),
            simulated.ended_by
        ),
    };
    let mut notes = vec![format!("Frozen from {} ({how}).", scenario.name)];
    let placed =
        "`success` is the `eval` of the reply that came nearest to it; move it if need be.";
    notes.extend((!scenario.success().is_empty()).then(|| placed.into()));
    notes.extend(scenario.wire.unless_default().map(|wire| format!("Run it with --wire {wire}.")));
    if !frozen.left_out.is_empty() {
        let note = format!("Metrics that are not checked here: {}.", frozen.left_out.join(", "));
        report::remark(&printable(&note));
        notes.push(note);
    }
    let heading: String = notes.iter().map(|note| format!("# {}\n", printable(note))).collect();
    let text = heading + &serde_saphyr::to_string(&frozen.file).map_err(Refusal::undecided)?;

    let Some(path) = &args.output else {
        return Ok(report::print(io::stdout().lock(), &text).map(|()| Exit::Passed)?);
    };
    let file = if args.overwrite { File::create(path) } else { File::create_new(path) };
    match file.and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => report::remark(&format!("froze {call:?} as {path:?}")),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            let message = format!("{path:?} exists; name another file, or pass --overwrite");
            return Err(Refusal::usage(message));
        }
        Err(error) => return Err(report::WriteError::at(path)(error).into()),
    }
    clips.map_or(Ok(()), |clips| clips.write(&call, &timeline)).map(|()| Exit::Passed)
}

/// The folder of a real caller's turns, beside the frozen file.
struct Clips(PathBuf);

impl Clips {
    fn beside(file: &Path, overwrite: bool) -> Result<Self, Refusal> {
        let dir = file.with_extension("audio");
        match dir.exists() && !overwrite {
            true => Err(Refusal::usage(format!(
                "{dir:?} exists; name another file, or pass --overwrite"
            ))),
            false => Ok(Self(dir)),
        }
    }

    /// From the frozen file's folder.
    fn name_of(&self, sent: &Sent) -> String {
        format!(
            "{}/turn_{}.wav",
            self.0.file_name().unwrap_or_default().to_string_lossy(),
            sent.turn
        )
    }

    fn write(&self, call: &Path, timeline: &Timeline) -> Result<(), Refusal> {
        let source = Source { files: vec![call.join(call_folder::RECORDING)], bot_channel: 1 };
        // A soft last consonant lies past what was found.
        let span =
            |sent: &Sent| (Side::Caller, sent.start()..sent.end() + Duration::from_millis(60));
        let wanted = Vec::from_iter(timeline.sends.iter().map(span));
        let write = || {
            fs::create_dir_all(&self.0)?;
            Sides::open(&source)?.excerpts(&wanted, |place, audio| {
                let file = self.0.with_file_name(self.name_of(&timeline.sends[place]));
                Ok::<_, Box<dyn Error>>(write_wav(File::create(file)?, &audio)?)
            })
        };
        write().map_err(|error| Refusal::undecided(format!("cannot write {:?}: {error}", self.0)))
    }
}

/// `dir` if it is a call's folder, or else its first failed simulated call, or its first.
fn simulated_call(dir: &Path) -> Result<PathBuf, Refusal> {
    if dir.join(call_folder::TIMELINE).is_file() {
        return Ok(dir.to_owned());
    }
    let runs = report::saved_runs(dir)
        .map_err(|error| Refusal::usage(format!("cannot read the results in {dir:?}: {error}")))?;
    let simulated = runs.iter().flatten().filter(|run| run.kind != ScenarioKind::Script);
    let calls = simulated.filter_map(|run| report::call_within(dir, run.call.as_deref()));
    let rank = |call: &PathBuf| {
        let outcome = call_folder::saved_outcome(call).ok();
        let spoken = outcome.filter(|one| one.simulation.as_ref().is_some_and(|it| it.turns > 0));
        (spoken.is_none(), spoken.is_none_or(|outcome| outcome.status() != Status::Failed))
    };
    calls.min_by_key(rank).ok_or_else(|| {
        Refusal::usage(format!(
            "{dir:?} holds no simulated call or recording; `run`, `suite` and `score` save them with --out"
        ))
    })
}
