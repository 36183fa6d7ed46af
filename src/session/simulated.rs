//! Holds a simulated call: does what its caller asks, and has the persona think meanwhile.

use std::time::Duration;

use super::Progress;
use super::call::Call;
use super::call_engines::CallEngines;
use super::connect::{handshake, place_call};
use super::keeping::Tape;
use super::observer::Observer;
use super::off_thread::harness_error;
use super::persona_task::{PersonaTask, spoken};
use super::settings::Settings;
use super::validity::{self, Line};
use super::verdict::{Unassessed, judge_or_error};
use crate::assess::CallEnd;
use crate::caller::{
    Persona, Quirks, ReadyInput, SimulatedAction, SimulatedCaller, UNFIT, quirk_phrases,
};
use crate::engines::EngineError;
use crate::engines::llama::LanguageModel;
use crate::measure::millis;
use crate::outcome::{Ending, EngineNames, Failure, FailureKind, Outcome, SimulationOutcome};
use crate::scenario::{Modality, Scenario, Simulation};
use crate::timeline::Words;

/// A failure that is returned came before there was a call.
pub(super) async fn hold(
    settings: &Settings,
    simulation: &Simulation,
    mut simulated: SimulationOutcome,
    engines: &CallEngines,
    tape: Option<Tape>,
    observer: &Observer,
) -> Result<Outcome, Failure> {
    let (scenario, rules) = (&settings.scenario, settings.rules());
    observer.tell(briefing(scenario, simulation, &engines.names()));
    let file = engines.persona.as_ref().expect("a simulation's engines have a persona");
    let writer = LanguageModel::new(&settings.engines, file).writer();
    let persona =
        Persona::new(writer, simulation, scenario.user.speech.language.as_deref(), simulated.seed);
    let mut persona = PersonaTask::new(
        persona,
        engines.speech.clone().map(|voice| (voice, settings.speech_rate())),
    );
    engines.load(observer).await?;
    observer.unless_cancelled(persona.prepare()).await?.map_err(harness_error)?;
    let (voice, rate) = (engines.speech.clone(), settings.speech_rate());
    let phrases = quirk_phrases(simulation.behavior, rules.caller_locale);
    let lines = observer.run_engine(move || {
        let said = voice.iter().flat_map(|voice| phrases.iter().map(move |phrase| (voice, phrase)));
        said.map(|(voice, &(intent, words))| Ok((intent, spoken(&**voice, words, rate)?))).collect()
    });
    let quirks =
        Quirks { behavior: simulation.behavior, seed: simulated.seed, lines: lines.await? };

    let mut call = place_call(settings, engines, Vec::new(), tape, observer).await?;
    let (mut caller, mut told) = (SimulatedCaller::new(simulation, rules), 0);
    let mut lines = Vec::new();
    caller.quirks = quirks;
    let ended = match handshake(settings, &mut call, observer).await {
        Ok(()) => converse(
            &mut caller,
            &mut call,
            &mut persona,
            (&mut told, rules.words),
            &mut lines,
            observer,
        )
        .await
        .map_err(CallEnd::BrokenOff),
        Err(failure) => Err(CallEnd::NeverBegan(failure)),
    };
    persona.abandon();
    simulated.last_wait_ms = millis(caller.owed(call.now()));
    simulated.ended_by = *ended.as_ref().unwrap_or(&Ending::Error);
    let timeline = call.hang_up(&observer.cancellation).await;
    observer.tell_heard(&mut told, &timeline, rules.words);

    let (conversation, ending) = (timeline.conversation(rules.words), simulated.ended_by);
    let views = persona.with(move |persona| {
        // The claim decides nothing, so the run stands without it.
        let claim = (ending == Ending::EndCall).then(|| persona.claim(&conversation).ok());
        Ok((claim.flatten(), persona.retries()))
    });
    if let Ok(Ok(views)) = observer.unless_cancelled(views).await {
        (simulated.end_call, simulated.retries) = views;
    }
    drop(persona);

    let finished = Unassessed {
        scenario: scenario.clone(),
        rules,
        timeline,
        end: ended.err().unwrap_or(CallEnd::Completed),
        simulated: Some(simulated),
        judge: judge_or_error(engines.judge.clone()),
        saved: Vec::new(),
        fail_when_unsure: settings.fail_when_unsure,
    };
    let mut outcome = finished.assess(&observer.cancellation).await;
    if ending != Ending::Error && !validity::stands_regardless(&outcome) {
        let shares_language = rules.bot_locale.shares_language(rules.caller_locale);
        let ear = engines.transcriber.clone().filter(|_| shares_language);
        let (judge, simulation, call) =
            (engines.judge.clone(), simulation.clone(), outcome.clone());
        let fault = observer.run_engine(move || {
            match ear
                .map(|ear| validity::unintelligible(&lines, &call, &*ear))
                .transpose()?
                .flatten()
            {
                None => judge.map_or(Ok(None), |it| {
                    validity::astray(&simulation.goal, &call.conversation, &*it)
                }),
                fault => Ok(fault),
            }
        });
        match fault.await {
            Ok(None) => {}
            Ok(Some(why)) => outcome.failures = vec![invalid_caller(why)],
            Err(failure) => outcome.failures.push(failure),
        }
    }
    outcome.failures.iter().for_each(|failure| observer.tell(Progress::Failed(failure.clone())));
    Ok(outcome)
}

async fn converse(
    caller: &mut SimulatedCaller<'_>,
    call: &mut Call,
    persona: &mut PersonaTask,
    (told, words): (&mut usize, Words),
    lines: &mut Vec<Line>,
    observer: &Observer,
) -> Result<Ending, Failure> {
    loop {
        observer.tell_heard(told, call.timeline(), words);
        match caller.poll(call.timeline(), call.now()) {
            SimulatedAction::End(ending) => return Ok(ending),
            SimulatedAction::Listen(heard) => persona.listen(heard),
            SimulatedAction::Draft(heard) => {
                persona.draft(heard, caller.quirks.hesitates(call.timeline()))
            }
            SimulatedAction::Abandon => persona.abandon(),
            SimulatedAction::Say { turn, due, saying, intent } => {
                if let ReadyInput::Typed(text) | ReadyInput::Spoken { text, .. } = &saying {
                    observer.tell(Progress::Said(text.clone()));
                }
                if let (ReadyInput::Spoken { text, audio }, true) = (&saying, intent.is_answer()) {
                    lines.push((turn, text.clone(), audio.clone()));
                }
                call.say(turn, due, saying, intent);
            }
            SimulatedAction::Wait(time) => tokio::select! {
                waited = observer.wait(call, Some(time)) => waited?,
                news = persona.next() => {
                    caller.drafted(news.map_err(bad_caller)?);
                    // The bot may have begun again since the call last looked up.
                    observer.wait(call, Some(Duration::ZERO)).await?;
                }
            },
        }
    }
}

fn briefing(scenario: &Scenario, simulation: &Simulation, names: &EngineNames) -> Progress {
    let Scenario { user, judge, .. } = scenario;
    let side = |modality: Modality, engines: [(&str, &Option<String>); 2]| {
        let named = engines.map(|(role, name)| Some(format!(", {role} {}", name.as_ref()?)));
        format!("{modality}{}", String::from_iter(named.into_iter().flatten()))
    };
    Progress::Briefed {
        user: format!(
            "{}, max_turns {}, max_duration_s {}, max_silence_s {}",
            side(user.modality, [("speech", &names.speech), ("persona", &names.persona)]),
            simulation.max_turns,
            simulation.max_duration.as_secs_f64(),
            simulation.max_silence.as_secs_f64()
        ),
        judge: side(
            judge.modality,
            [("transcription", &names.transcription), ("eval", &names.judge)],
        ),
        goal: simulation.goal.split_whitespace().collect::<Vec<_>>().join(" "),
    }
}

fn bad_caller(error: EngineError) -> Failure {
    match error {
        EngineError::Failed(why) if why.starts_with(UNFIT) => invalid_caller(why),
        _ => harness_error(error),
    }
}

fn invalid_caller(why: String) -> Failure {
    Failure::new(FailureKind::InvalidCaller, Failure::HARNESS, why).with_hint(
        "this says nothing of the bot; a plainer goal or a larger `simulator` model may help",
    )
}
