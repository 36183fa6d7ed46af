//! Holds a simulated call: does what its caller asks, and has the persona think meanwhile.

use std::time::Duration;

use super::Progress;
use super::call::Call;
use super::call_engines::CallEngines;
use super::connect::{handshake, place_call};
use super::observer::Observer;
use super::off_thread::harness_error;
use super::persona_task::PersonaTask;
use super::settings::Settings;
use super::verdict::{Unassessed, judge_or_error};
use crate::assess::CallEnd;
use crate::caller::{Persona, ReadyInput, SimulatedAction, SimulatedCaller};
use crate::engines::EngineError;
use crate::engines::llama::LanguageModel;
use crate::measure::millis;
use crate::outcome::{Ending, EngineNames, Failure, Outcome, SimulationOutcome};
use crate::scenario::{Modality, Scenario, Simulation};
use crate::store::call_folder::Recording;
use crate::timeline::Words;

/// A failure that is returned came before there was a call.
pub(super) async fn hold(
    settings: &Settings,
    simulation: &Simulation,
    mut simulated: SimulationOutcome,
    engines: &CallEngines,
    recording: Option<&Recording>,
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

    let mut call = place_call(settings, engines, Vec::new(), recording, observer).await?;
    let (mut caller, mut told) = (SimulatedCaller::new(simulation, rules), 0);
    let ended = match handshake(settings, &mut call, observer).await {
        Ok(()) => {
            converse(&mut caller, &mut call, &mut persona, (&mut told, rules.words), observer)
                .await
                .map_err(CallEnd::BrokenOff)
        }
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
    let outcome = finished.assess(&observer.cancellation).await;
    outcome.failures.iter().for_each(|failure| observer.tell(Progress::Failed(failure.clone())));
    Ok(outcome)
}

async fn converse(
    caller: &mut SimulatedCaller<'_>,
    call: &mut Call,
    persona: &mut PersonaTask,
    (told, words): (&mut usize, Words),
    observer: &Observer,
) -> Result<Ending, Failure> {
    loop {
        observer.tell_heard(told, call.timeline(), words);
        match caller.poll(call.timeline(), call.now()) {
            SimulatedAction::End(ending) => return Ok(ending),
            SimulatedAction::Listen(heard) => persona.listen(heard),
            SimulatedAction::Draft(heard) => persona.draft(heard),
            SimulatedAction::Abandon => persona.abandon(),
            SimulatedAction::Say { turn, due, saying } => {
                if let ReadyInput::Typed(text) | ReadyInput::Spoken { text, .. } = &saying {
                    observer.tell(Progress::Said(text.clone()));
                }
                call.say(turn, due, saying);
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
    harness_error(error).with_hint(
        "this says nothing of the bot; a plainer goal or a larger `simulator` model may help",
    )
}
