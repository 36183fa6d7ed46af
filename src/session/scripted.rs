//! Plays a script on a live call: does what its caller asks, as the call goes on.

use std::pin::pin;
use std::sync::Arc;

use super::call::Call;
use super::call_engines::CallEngines;
use super::connect::{handshake, place_call};
use super::inputs::{PreparedTurn, prepare_all};
use super::keeping::Tape;
use super::observer::Observer;
use super::off_thread::off_thread;
use super::settings::Settings;
use super::verdict::{Unassessed, judge_or_error};
use crate::assess::{CallEnd, no_verdict};
use crate::caller::{ReadyInput, ScriptNews, ScriptedAction, ScriptedCaller};
use crate::judge::{Judge, Question};
use crate::outcome::{Failure, Outcome};
use crate::scenario::{Modality, Script};
use crate::timeline::{Happening, Judged, Words};

/// A failure that is returned came before there was a call.
pub(super) async fn play(
    settings: &Settings,
    script: &Script,
    engines: &CallEngines,
    tape: Option<Tape>,
    observer: &Observer,
) -> Result<Outcome, Failure> {
    let (scenario, rules) = (&settings.scenario, settings.rules());
    let (turns, voice) = (script.turns.clone(), engines.speech.clone());
    let mic = (scenario.user.modality == Modality::Audio).then(|| settings.speech_rate());
    let prepared = observer.run_engine(move || prepare_all(&turns, voice.as_deref(), mic)).await?;
    engines.load(observer).await?;

    let spoken = prepared.iter().filter_map(|turn| match &turn.saying {
        ReadyInput::Spoken { audio, .. } => Some(audio.clone()),
        _ => None,
    });
    let mut call = place_call(settings, engines, spoken.collect(), tape, observer).await?;
    let (end, mut news) = match handshake(settings, &mut call, observer).await {
        Err(failure) => (CallEnd::NeverBegan(failure), ScriptNews::default()),
        Ok(()) => {
            let ready = call.timeline().ready.unwrap_or_default();
            let mut caller = ScriptedCaller::new(
                script,
                &scenario.budgets,
                rules,
                settings.hearing_out(),
                ready,
            );
            let played =
                take_turns(&mut caller, &mut call, &prepared, engines, rules.words, observer).await;
            // The verdict stands, whatever cuts the farewell short.
            let broken_off = played.err().filter(|_| !caller.is_leaving());
            (broken_off.map_or(CallEnd::Completed, CallEnd::BrokenOff), caller.news)
        }
    };
    let finished = Unassessed {
        scenario: scenario.clone(),
        rules,
        timeline: call.hang_up(&observer.cancellation).await,
        end,
        simulated: None,
        judge: judge_or_error(engines.judge.clone()),
        saved: Vec::new(),
        fail_when_unsure: settings.fail_when_unsure,
    };
    let outcome = finished.assess(&observer.cancellation).await;
    news.conclude(&outcome);
    news.take().into_iter().for_each(|step| observer.tell(step));
    Ok(outcome)
}

async fn take_turns(
    caller: &mut ScriptedCaller<'_>,
    call: &mut Call,
    prepared: &[PreparedTurn],
    engines: &CallEngines,
    words: Words,
    observer: &Observer,
) -> Result<(), Failure> {
    let mut told = 0;
    loop {
        let action = caller.poll(call.timeline(), call.now());
        if let ScriptedAction::Send { turn, due } = action {
            let PreparedTurn { saying, image } = &prepared[turn];
            if let Some((bytes, media_type)) = image {
                call.show(bytes, media_type);
            }
            call.say(turn, due, saying.clone(), Default::default());
        }
        observer.tell_heard(&mut told, call.timeline(), words);
        caller.news.take().into_iter().for_each(|step| observer.tell(step));
        match (action, &engines.judge) {
            (ScriptedAction::HangUp, _) => return Ok(()),
            (ScriptedAction::Send { .. }, _) => {}
            (ScriptedAction::Ask(question), Some(judge)) if !call.is_hushed() => {
                ask(call, judge.clone(), *question, observer).await?
            }
            (ScriptedAction::Ask(_), _) => observer.wait(call, None).await?,
            (ScriptedAction::Wait(time), _) => observer.wait(call, time).await?,
        }
    }
}

/// Puts the judge's verdict on the timeline. The call runs on while the judge thinks.
async fn ask(
    call: &mut Call,
    judge: Arc<dyn Judge>,
    question: Question,
    observer: &Observer,
) -> Result<(), Failure> {
    let mut judged = pin!(off_thread(move || {
        let (verdict, findings) = judge.examine(&question)?;
        let (judge, fingerprint) = (judge.name(), judge.fingerprint());
        Ok(Judged { judge, fingerprint, question, verdict, findings })
    }));
    let judged = loop {
        tokio::select! {
            judged = &mut judged => break judged.map_err(no_verdict)?,
            waited = observer.wait(call, None) => waited?,
        }
    };
    call.note(Happening::Judged(Box::new(judged)));
    Ok(())
}
