//! Assesses a saved call again, with no bot.

use std::ffi::OsStr;
use std::path::Path;

use tokio_util::sync::CancellationToken;

use super::observer::INTERRUPTED;
use super::off_thread::harness_error;
use super::rehearing::hear_again;
use super::verdict::Unassessed;
use crate::assess::{CallEnd, Rules};
use crate::engines::Engines;
use crate::outcome::{Ending, Failure, FailureKind, Outcome};
use crate::scenario::{EventKind, Input, Modality, Part, Plot, Scenario, Simulation, Turn};
use crate::store::StoreError;
use crate::store::call_folder;
use crate::timeline::{Happening, Words};

/// Assesses the call in `folder` by its own scenario, or by `edited`.
///
/// Saved transcripts and verdicts are used again, so the same checks need no model. A judge with
/// another fingerprint than the saved one is asked anew.
pub(crate) async fn replay(
    folder: &Path,
    edited: Option<Scenario>,
    engines: Engines,
    fail_when_unsure: bool,
) -> Result<Outcome, StoreError> {
    let (header, _) = call_folder::open_timeline(folder)?;
    let saved = call_folder::saved_outcome(folder)?;
    if header.is_redacted {
        let reason = "the saved call is redacted, so other checks would not see its words";
        let failures = edited.map(|_| vec![Failure::new(FailureKind::Error, "replay", reason)]);
        return Ok(Outcome { failures: failures.unwrap_or(saved.failures.clone()), ..saved });
    }
    let scenario = Scenario {
        wire: header.scenario.wire,
        ..edited.unwrap_or_else(|| header.scenario.clone())
    };
    let judge = crate::judge::local(&engines, &scenario.judge, &[]).map(|chosen| chosen.engine);
    let current = judge.as_ref().ok().map(|judge| (judge.name(), judge.fingerprint()));
    let is_current = |saved: &str| current.as_ref().is_none_or(|(_, current)| current == saved);
    let mut timeline = call_folder::read_timeline(
        folder,
        |what| !matches!(what, Happening::Judged(judged) if !is_current(&judged.fingerprint)),
    )?;

    let never_began = timeline.ready.is_none()
        || saved.failures.iter().any(|failure| failure.kind == FailureKind::AudioUnsupported);
    if never_began {
        return Ok(saved);
    }
    let mut names = saved.engines.clone();
    let undecided = |failure| Outcome {
        failures: vec![failure],
        engines: saved.engines.clone(),
        ..Outcome::not_run(&scenario)
    };
    if let Some(reason) = scenario.unservable().or_else(|| unlike_call(&header.scenario, &scenario))
    {
        return Ok(undecided(Failure::new(FailureKind::Error, "replay", reason)));
    }
    if saved.simulation.as_ref().is_some_and(|simulated| simulated.ended_by == Ending::Error)
        || saved.failures.iter().any(|failure| failure.kind == FailureKind::InvalidCaller)
    {
        return Ok(Outcome { scenario: scenario.name, ..saved });
    }
    if timeline.hung_up.is_none() {
        return Err(StoreError::new(folder, "its timeline is cut short"));
    }
    let mut rules = Rules::new(&scenario, header.default_timeout, header.settle);
    if names.transcription.is_none() {
        rules = rules.untranscribed_if_possible(&scenario);
    }
    if rules.words == Words::Heard
        && names.transcription.is_none()
        && matches!(scenario.plot, Plot::Recording(_))
    {
        let reason = "the recording was only timed; score it again, with this rubric";
        return Ok(undecided(Failure::new(FailureKind::Error, "replay", reason)));
    }
    if rules.words == Words::Heard {
        match hear_again(&mut timeline, folder, &header.scenario, &scenario, &engines).await {
            Ok(name) => names.transcription = names.transcription.or(name),
            Err(error) => return Ok(undecided(harness_error(error))),
        }
    }
    let was_interrupted = saved.failures.iter().any(|failure| {
        failure.kind == FailureKind::Error && failure.reason.starts_with(INTERRUPTED)
    });
    let call = Unassessed {
        scenario,
        rules,
        timeline,
        end: if was_interrupted {
            CallEnd::BrokenOff(harness_error(INTERRUPTED))
        } else {
            CallEnd::Completed
        },
        simulated: saved.simulation.clone(),
        judge,
        saved: saved
            .judgements()
            .filter(|_| is_current(names.judge_fingerprint.as_deref().unwrap_or_default()))
            .cloned()
            .collect(),
        fail_when_unsure,
    };
    // The judge stops with the replay, if that is dropped.
    let cancel = CancellationToken::new();
    let _stop_judge = cancel.drop_guard_ref();
    let outcome = call.assess(&cancel).await;
    if let Some((name, fingerprint)) = current.filter(|_| outcome.judgements().next().is_some()) {
        (names.judge, names.judge_fingerprint) = (Some(name), Some(fingerprint));
    }
    Ok(Outcome { engines: names, duration_ms: saved.duration_ms, ..outcome })
}

/// How `edited` would have made another call than `saved` did. `assess` compares the words.
fn unlike_call(saved: &Scenario, edited: &Scenario) -> Option<String> {
    let (user, judge) = (saved.user.modality, saved.judge.modality);
    if (user, judge) != (edited.user.modality, edited.judge.modality) {
        return Some(format!("the saved call had user.modality {user} and judge.modality {judge}"));
    }
    let asks_transcripts = |it: &Scenario| {
        it.session_in_use().is_some_and(|session| {
            session.transcription.is_some() || it.names(EventKind::UserTranscription)
        })
    };
    if saved.session_in_use() != edited.session_in_use()
        || (asks_transcripts(edited) && !asks_transcripts(saved))
    {
        return Some("the saved call was made with another `session` or `tools`".into());
    }
    let (then, now) = match (&saved.plot, &edited.plot) {
        (Plot::Script(then), Plot::Script(now)) => (then, now),
        (Plot::Simulation(then), Plot::Simulation(now)) => {
            let making = |it: &Simulation| {
                (
                    it.persona.clone(),
                    it.goal.clone(),
                    it.max_turns,
                    it.max_duration,
                    it.max_silence,
                    it.behavior,
                )
            };
            let reason =
                "the saved call was made with another persona, goal, behavior, backstop or line";
            return (making(then) != making(now) || saved.line != edited.line)
                .then(|| reason.into());
        }
        (Plot::Recording(_), Plot::Recording(_)) => return None,
        (Plot::Recording(_), _) => return Some("the saved call was a recording".into()),
        (Plot::Simulation(_), _) => return Some("the saved call was a simulation".into()),
        (Plot::Script(_), _) => return Some("the saved call was scripted".into()),
    };
    let differs = |unlike: fn(&Turn, &Turn) -> bool| {
        then.turns.iter().zip(&now.turns).any(|(a, b)| unlike(a, b))
    };
    let keys = [
        ("context", saved.context != edited.context),
        ("line", saved.line != edited.line),
        ("user.speech", user == Modality::Audio && saved.user != edited.user),
        ("send_after", differs(|a, b| a.send_after != b.send_after)),
        ("image", differs(|a, b| file_name(a.image.as_deref()) != file_name(b.image.as_deref()))),
        ("audio", differs(|a, b| file_name(recording(a)) != file_name(recording(b)))),
        ("pause_ms", differs(|a, b| !pauses(a).eq(pauses(b)))),
    ];
    let (key, _) = keys.into_iter().find(|key| key.1)?;
    Some(format!("the saved call was made with another `{key}`; only checks can be edited"))
}

/// Files are told by their names, since the scenario's folder may have moved.
fn file_name(path: Option<&Path>) -> Option<&OsStr> {
    path?.file_name()
}

fn recording(turn: &Turn) -> Option<&Path> {
    if let Some(Input::Recording { path, .. }) = &turn.input { Some(path) } else { None }
}

fn pauses(turn: &Turn) -> impl Iterator<Item = &Part> {
    let parts = if let Some(Input::Words(parts)) = &turn.input { &parts[..] } else { &[] };
    parts.iter().filter(|part| matches!(part, Part::Pause(_)))
}
