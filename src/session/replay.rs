//! Scores a saved call again, with no bot.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use super::rescore::SavedCall;
use super::{Session, engine_failure, off_thread, verdicts};
use crate::audio::{self, Pcm};
use crate::engines::{EngineError, Engines};
use crate::listen::LEAD_IN;
use crate::outcome::{Failure, FailureKind, Outcome};
use crate::scenario::{Input, Modality, Part, Plot, Scenario, Turn};
use crate::script::{Player, Rules, Step};
use crate::store::StoreError;
use crate::store::call_folder::{self, RECORDING};
use crate::timeline::{Entry, Happening, Timeline, Words};

const BOT_CHANNEL: usize = 1;

impl Session {
    /// Scores the call in `folder` by its own scenario, or by `edited`.
    ///
    /// Saved transcripts and verdicts are used again, so the same checks need no model. Another
    /// judge than the saved one is asked anew.
    pub(crate) async fn replay(
        folder: &Path,
        edited: Option<Scenario>,
        engines: Engines,
        fail_when_unsure: bool,
    ) -> Result<Outcome, StoreError> {
        let (header, _) = call_folder::open_timeline(folder)?;
        let saved = call_folder::saved_outcome(folder)?;
        let scenario = edited.unwrap_or_else(|| header.scenario.clone());
        let scenario = Scenario { wire: header.scenario.wire, ..scenario };
        let judge = crate::judge::local(&engines, &scenario.judge).map(|chosen| chosen.engine);
        let judge_name = judge.as_ref().ok().map(|judge| judge.name());
        let is_stale = |what: &Happening| match (what, &judge_name) {
            (Happening::Judged(judged), Some(name)) => judged.judge != *name,
            _ => false,
        };
        let mut timeline = call_folder::read_timeline(folder, |what| !is_stale(what))?;

        let reached_script = timeline.ready.is_some()
            && saved.failures.iter().all(|failure| failure.kind != FailureKind::AudioUnsupported);
        if !reached_script {
            return Ok(saved);
        }
        if let Some(reason) = scenario.unservable() {
            let failures = vec![Failure::new(FailureKind::Error, "replay", reason)];
            return Ok(Outcome { scenario: scenario.name, failures, ..Outcome::default() });
        }
        let end =
            timeline.hung_up.ok_or_else(|| StoreError::new(folder, "its timeline is cut short"))?;
        let rules = Rules::new(&scenario, header.default_timeout, header.settle);
        let script = match &scenario.plot {
            Plot::Script(script) => script,
            Plot::Simulation(simulation) => {
                let call = SavedCall { scenario: header.scenario, timeline, outcome: saved, rules };
                return Ok(call.rescore(&scenario, simulation, judge, fail_when_unsure).await);
            }
        };
        let mut outcome = Outcome {
            scenario: scenario.name.clone(),
            engines: saved.engines.clone(),
            duration_ms: saved.duration_ms,
            ..Outcome::default()
        };
        let mut player = Player::new(script, &scenario.budgets, rules);
        let played = async {
            if let Some(reason) = unlike_call(&header.scenario, &scenario) {
                return Err(Failure::new(FailureKind::Error, "replay", reason));
            }
            if rules.words == Words::Heard
                && timeline.speech.pieces.iter().any(|piece| piece.text.is_none())
            {
                let name = transcribe_rest(&mut timeline, folder, &scenario, &engines).await;
                outcome.engines.transcription =
                    Some(name.map_err(engine_failure(FailureKind::Error))?);
            }
            while let Step::Ask(question) = player.poll(&timeline, Duration::MAX) {
                let judge = judge.clone().map_err(engine_failure(FailureKind::NoJudge))?;
                let judged = verdicts::ask(judge, *question).await?;
                outcome.engines.judge = Some(judged.judge.clone());
                timeline.push(Entry { at: end, what: Happening::Judged(Box::new(judged)) });
            }
            Ok(())
        };
        if let Err(failure) = played.await {
            player.abort(&timeline, failure);
        }

        outcome.digest(&timeline, rules.words);
        player.into_score().apply(&mut outcome);
        reuse_reasons(&mut outcome, &saved);
        verdicts::review(&mut outcome, judge.ok(), fail_when_unsure, &Default::default()).await;
        Ok(outcome)
    }
}

/// How `edited` would have made another call than `saved` did. The player compares the words.
fn unlike_call(saved: &Scenario, edited: &Scenario) -> Option<String> {
    let (user, judge) = (saved.user.modality, saved.judge.modality);
    if (user, judge) != (edited.user.modality, edited.judge.modality) {
        return Some(format!("the saved call had user.modality {user} and judge.modality {judge}"));
    }
    let (Plot::Script(then), Plot::Script(now)) = (&saved.plot, &edited.plot) else {
        return Some("the saved call was a simulation".into());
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

/// Transcribes from the recording what the call did not need to, and names the engine.
async fn transcribe_rest(
    timeline: &mut Timeline,
    folder: &Path,
    scenario: &Scenario,
    engines: &Engines,
) -> Result<String, EngineError> {
    let transcriber = engines.transcriber(&scenario.judge.transcription)?.engine;
    let (name, path, pieces) =
        (transcriber.name(), folder.join(RECORDING), timeline.speech.pieces.clone());
    let transcripts = off_thread(move || {
        let Pcm { rate, samples } = audio::read_channel(&path, BOT_CHANNEL)
            .map_err(|error| EngineError::Failed(error.to_string()))?;
        let place = |time| rate.samples_in(time).min(samples.len());
        let untranscribed = pieces.iter().enumerate().filter(|(_, piece)| piece.text.is_none());
        untranscribed
            .map(|(number, piece)| {
                let span = place(piece.onset.saturating_sub(LEAD_IN))..place(piece.closed);
                let text = transcriber.transcribe(&Pcm {
                    rate,
                    samples: samples.get(span).unwrap_or_default().to_vec(),
                })?;
                Ok(Happening::Transcript { piece: number, text })
            })
            .collect::<Result<Vec<_>, _>>()
    });
    for what in transcripts.await? {
        timeline.push(Entry { at: timeline.hung_up.unwrap_or_default(), what });
    }
    Ok(name)
}

fn reuse_reasons(outcome: &mut Outcome, saved: &Outcome) {
    let earlier: Vec<_> = saved
        .turns
        .iter()
        .flat_map(|turn| &turn.expectations)
        .flat_map(|one| &one.judgements)
        .collect();
    for judgement in outcome
        .turns
        .iter_mut()
        .flat_map(|turn| &mut turn.expectations)
        .flat_map(|one| &mut one.judgements)
    {
        let same = earlier
            .iter()
            .find(|one| (&one.question, &one.verdict) == (&judgement.question, &judgement.verdict));
        judgement.reason = same.and_then(|one| one.reason.clone());
    }
}
