//! `voxcheck freeze`: a simulated call as a scripted scenario.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Exit, Refusal};
use crate::freeze::freeze;
use crate::outcome::Status;
use crate::report;
use crate::scenario::Plot;
use crate::store::call_folder;
use crate::suite::ScenarioKind;
use crate::text::printable;

#[derive(clap::Args)]
pub(super) struct Args {
    /// One call's folder, or a run folder for its first failed simulation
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
    let mut scenario = call_folder::saved_scenario(&call).map_err(Refusal::usage)?;
    let outcome = call_folder::saved_outcome(&call).map_err(Refusal::usage)?;
    let (Plot::Simulation(simulation), Some(simulated)) = (&scenario.plot, &outcome.simulation)
    else {
        return Err(Refusal::usage(format!("{call:?} is not a simulated call")));
    };
    if simulated.turns == 0 {
        return Err(Refusal::usage(format!("the caller in {call:?} said nothing to freeze")));
    }
    scenario.user.speech = scenario.user.speech.for_seed(simulated.seed);
    let timeline = call_folder::read_timeline(&call, |_| true).map_err(Refusal::usage)?;
    let frozen = freeze(
        &scenario,
        simulation,
        &timeline,
        &outcome.conversation,
        &simulated.assessment,
        simulated.ended_by,
    );

    let mut notes = vec![
        format!(
            "Frozen from {} (seed {}, {}, ended by {}).",
            scenario.name,
            simulated.seed,
            outcome.status(),
            simulated.ended_by
        ),
        "`success` is the `eval` of the reply that came nearest to it; move it if need be.".into(),
    ];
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
    Ok(Exit::Passed)
}

/// `dir` if it is a call's folder, or else its first failed simulated call, or its first.
fn simulated_call(dir: &Path) -> Result<PathBuf, Refusal> {
    if dir.join(call_folder::TIMELINE).is_file() {
        return Ok(dir.to_owned());
    }
    let runs = report::saved_runs(dir)
        .map_err(|error| Refusal::usage(format!("cannot read the results in {dir:?}: {error}")))?;
    let simulated = runs.iter().flatten().filter(|run| run.kind == ScenarioKind::Simulation);
    let calls = simulated.filter_map(|run| report::call_within(dir, run.call.as_deref()));
    let rank = |call: &PathBuf| {
        let outcome = call_folder::saved_outcome(call).ok();
        let spoken = outcome.filter(|one| one.simulation.as_ref().is_some_and(|it| it.turns > 0));
        (spoken.is_none(), spoken.is_none_or(|outcome| outcome.status() != Status::Failed))
    };
    calls.min_by_key(rank).ok_or_else(|| {
        Refusal::usage(format!(
            "{dir:?} holds no simulated call; `run` and `suite` save them with --out"
        ))
    })
}
