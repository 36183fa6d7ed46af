//! The engines that one call needs, found and loaded before it connects.

use std::sync::Arc;

use super::{Session, engine_failure, off_thread};
use crate::audio::Pcm;
use crate::engines::{Backend, Chosen, EngineError, LanguageModelFile, Speech, Transcriber};
use crate::judge::{self, Judge};
use crate::outcome::{EngineNames, Failure, FailureKind};
use crate::scenario::{Input, Modality, Plot};
use crate::script::expectations;
use crate::timeline::Words;

/// Which engines a call needs. One that it does not need is never looked for.
struct Needs {
    speech: bool,
    transcriber: bool,
    judge: bool,
}

/// The hearing of a call that is only timed.
struct Untranscribed;

impl Transcriber for Untranscribed {
    fn name(&self) -> String {
        String::new()
    }

    fn transcribe(&self, _: &Pcm) -> Result<String, EngineError> {
        Ok("(not transcribed)".into())
    }
}

#[derive(Clone, Default)]
pub(super) struct Cast {
    pub(super) speech: Option<Arc<dyn Speech>>,
    pub(super) transcriber: Option<Arc<dyn Transcriber>>,
    pub(super) judge: Option<Arc<dyn Judge>>,
    backend: Backend,
    pub(super) persona: Option<LanguageModelFile>,
}

impl Cast {
    pub(super) fn names(&self) -> EngineNames {
        EngineNames {
            speech: self.speech.as_ref().map(|engine| engine.name()),
            transcription: self
                .transcriber
                .as_ref()
                .map(|engine| engine.name())
                .filter(|name| !name.is_empty()),
            judge: self.judge.as_ref().map(|engine| engine.name()),
            backend: Some(self.backend.to_string()),
            persona: self.persona.as_ref().map(|file| file.name.clone()),
        }
    }

    /// The voice is not loaded here: its cache may hold all that it has to say.
    pub(super) async fn load(&self) -> Result<(), Failure> {
        if let Some(transcriber) = self.transcriber.clone() {
            off_thread(move || transcriber.prepare())
                .await
                .map_err(engine_failure(FailureKind::Error))?;
        }
        if let Some(judge) = self.judge.clone() {
            off_thread(move || judge.prepare())
                .await
                .map_err(engine_failure(FailureKind::NoJudge))?;
        }
        Ok(())
    }
}

impl Session {
    /// Finds the engines that the scenario needs, and loads none.
    pub(crate) fn check_engines(&self) -> Result<EngineNames, EngineError> {
        self.cast(&mut Vec::new())
            .map(|cast| cast.names())
            .map_err(|failure| EngineError::Unavailable(failure.reason))
    }

    /// The user's own engines, or else the local ones, with a note on each that is a stand-in.
    pub(super) fn cast(&self, stand_ins: &mut Vec<String>) -> Result<Cast, Failure> {
        let (Self { scenario, engines, own, .. }, needs) = (self, self.needs());
        let speech =
            pick(needs.speech, &own.speech, stand_ins, || engines.speech(&scenario.user.speech));
        let hearing = match self.timing_only {
            true => Some(Arc::new(Untranscribed) as Arc<dyn Transcriber>),
            false => own.transcriber.clone(),
        };
        let transcriber = pick(needs.transcriber, &hearing, stand_ins, || {
            engines.transcriber(&scenario.judge.transcription)
        });
        let judge =
            pick(needs.judge, &own.judge, stand_ins, || judge::local(engines, &scenario.judge));
        let infers = (needs.transcriber && hearing.is_none())
            || (needs.judge && own.judge.is_none())
            || matches!(scenario.plot, Plot::Simulation(_));
        let persona = match &scenario.plot {
            Plot::Script(_) => Ok(None),
            Plot::Simulation(it) => {
                pick(true, &None, stand_ins, || engines.language_model(&it.simulator))
            }
        };
        Ok(Cast {
            speech: speech.map_err(engine_failure(FailureKind::Error))?,
            transcriber: transcriber.map_err(engine_failure(FailureKind::Error))?,
            judge: judge.map_err(engine_failure(FailureKind::NoJudge))?,
            backend: engines.backend_of_call(infers).map_err(engine_failure(FailureKind::Error))?,
            persona: persona.map_err(engine_failure(FailureKind::Error))?,
        })
    }

    fn needs(&self) -> Needs {
        let (has_words, judge) = match &self.scenario.plot {
            Plot::Script(script) => (
                script.turns.iter().any(|turn| matches!(turn.input, Some(Input::Words(_)))),
                expectations(script).any(|expectation| expectation.eval.is_some()),
            ),
            Plot::Simulation(_) => (true, true),
        };
        let speech =
            (has_words || self.line_babbles()) && self.scenario.user.modality == Modality::Audio;
        Needs { speech, transcriber: self.rules().words == Words::Heard, judge }
    }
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
