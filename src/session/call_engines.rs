//! The engines that one call needs, found and loaded before it connects.

use std::sync::Arc;

use super::Progress;
use super::observer::Observer;
use super::off_thread::harness_error;
use super::settings::Settings;
use crate::engines::{Backend, Chosen, EngineError, LanguageModelFile, Speech, Transcriber};
use crate::judge::{self, Judge};
use crate::outcome::{EngineNames, Failure, FailureKind};
use crate::scenario::{Input, Modality, Plot};
use crate::timeline::Words;

/// The engines of one call. One that the call does not need is never looked for.
pub(super) struct CallEngines {
    pub(super) speech: Option<Arc<dyn Speech>>,
    pub(super) transcriber: Option<Arc<dyn Transcriber>>,
    pub(super) judge: Option<Arc<dyn Judge>>,
    pub(super) persona: Option<LanguageModelFile>,
    backend: Backend,
}

impl CallEngines {
    /// The program's own engines, or else the local ones. Tells of each that is a stand-in.
    /// `seed` chooses among a simulation's voices.
    pub(super) fn find(
        settings: &Settings,
        seed: u32,
        observer: &Observer,
    ) -> Result<Self, Failure> {
        let Settings { scenario, engines, own_engines: own, .. } = settings;
        let (has_words, needs_judge, simulator) = match &scenario.plot {
            Plot::Script(script) => (
                script.turns.iter().any(|turn| matches!(turn.input, Some(Input::Words(_)))),
                script.expectations().any(|expectation| expectation.eval.is_some()),
                None,
            ),
            Plot::Simulation(simulation) => (true, true, Some(&simulation.simulator)),
            Plot::Recording(_) => (false, false, None),
        };
        let needs_speech = (has_words || super::line::babbles(scenario))
            && scenario.user.modality == Modality::Audio;
        let needs_transcriber = settings.rules().words == Words::Heard;
        let infers = (needs_transcriber && own.transcriber.is_none())
            || (needs_judge && own.judge.is_none())
            || simulator.is_some();

        let mut stand_ins = Vec::new();
        let speech = pick(needs_speech, &own.speech, &mut stand_ins, || {
            engines.speech(&scenario.user.speech.for_seed(simulator.map_or(0, |_| seed)))
        });
        let transcriber = pick(needs_transcriber, &own.transcriber, &mut stand_ins, || {
            engines.transcriber(&scenario.judge.transcription)
        });
        let judge = pick(needs_judge, &own.judge, &mut stand_ins, || {
            judge::local(engines, &scenario.judge, &scenario.criteria())
        });
        let persona = simulator
            .map_or(Ok(None), |it| pick(true, &None, &mut stand_ins, || engines.persona_model(it)));
        let judge_model = || engines.judge_model(&scenario.judge.engine).ok();
        let judge_model = (needs_judge && own.judge.is_none()).then(judge_model).flatten();
        let found = Self {
            speech: speech.map_err(harness_error)?,
            transcriber: transcriber.map_err(harness_error)?,
            judge: judge.map_err(|error| no_judge(harness_error(error)))?,
            // The judge's own says how many of its layers fitted.
            backend: match judge_model {
                Some(judge) => judge.engine.backend,
                None => engines.backend_of_call(infers).map_err(harness_error)?,
            },
            persona: persona.map_err(harness_error)?,
        };
        stand_ins.into_iter().for_each(|note| observer.tell(Progress::StandIn(note)));
        Ok(found)
    }

    pub(super) fn names(&self) -> EngineNames {
        EngineNames {
            speech: self.speech.as_ref().map(|engine| engine.name()),
            transcription: self.transcriber.as_ref().map(|engine| engine.name()),
            judge: self.judge.as_ref().map(|engine| engine.name()),
            judge_fingerprint: self.judge.as_ref().map(|engine| engine.fingerprint()),
            backend: Some(self.backend.to_string()),
            persona: self.persona.as_ref().map(|file| file.name.clone()),
        }
    }

    /// The voice is not loaded here: its cache may hold all that it has to say.
    pub(super) async fn load(&self, observer: &Observer) -> Result<(), Failure> {
        if let Some(transcriber) = self.transcriber.clone() {
            observer.run_engine(move || transcriber.prepare()).await?;
        }
        if let Some(judge) = self.judge.clone() {
            let prepared = observer.run_engine(move || Ok(judge.prepare())).await?;
            prepared.map_err(|error| no_judge(harness_error(error)))?;
        }
        Ok(())
    }
}

fn no_judge(failure: Failure) -> Failure {
    Failure { kind: FailureKind::NoJudge, ..failure }
}

fn pick<T: Clone>(
    needed: bool,
    own: &Option<T>,
    stand_ins: &mut Vec<String>,
    local: impl FnOnce() -> Result<Chosen<T>, EngineError>,
) -> Result<Option<T>, EngineError> {
    if !needed || own.is_some() {
        return Ok(own.clone().filter(|_| needed));
    }
    let Chosen { engine, stand_in } = local()?;
    stand_ins.extend(stand_in);
    Ok(Some(engine))
}
