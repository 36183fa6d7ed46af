//! The caller's hearing: Silero finds the speech, and whisper.cpp writes it down.
//!
//! Whisper makes up words for silence and noise, so it is given nothing else.

mod header;
mod look;
mod model;
mod tidy;
mod trial;
mod windows;

use std::sync::Arc;

pub(super) use model::WhisperModel;
pub(crate) use trial::logits_of_random_whisper;

use self::look::SecondLook;
use super::language::Language;
use super::phonemes::Phonemes;
use super::{EngineError, EngineOptions, Transcriber, worker};
use crate::audio::Pcm;
use crate::engine::{Find, Sought};

/// -60 dBFS. Sound that never reaches it is not worth loading a model for.
const FAINTEST_SPEECH: u16 = 33;

/// A model, pinned to one language.
#[derive(Clone)]
pub(super) struct Whisper {
    model: Arc<WhisperModel>,
    language: &'static str,
    /// `None` for a language that eSpeak does not read, whose spelling is taken for its sound.
    phonemes: Option<Phonemes>,
}

impl Whisper {
    pub(super) fn new(
        model: Arc<WhisperModel>,
        language: &Language,
        options: &EngineOptions,
    ) -> Result<Self, EngineError> {
        // One pronunciation of each language, since that is what the look was measured with.
        let plain = Language::new(if language.code() == "en" { "en-us" } else { language.code() });
        let phonemes =
            Phonemes::knows(&plain).then(|| Phonemes::find(options, &plain)).transpose()?;
        let code = match language.code() {
            "nb" => "no",
            "fil" => "tl",
            "cmn" => "zh",
            code => code,
        };
        let known = (0..=whisper_rs::get_lang_max_id()).filter_map(whisper_rs::get_lang_str);
        let language = known.into_iter().find(|known| *known == code).ok_or_else(|| {
            EngineError::Unavailable(format!(
                "Whisper does not know the language {language}; give a code such as en or es"
            ))
        })?;
        Ok(Self { model, language, phonemes })
    }
}

impl Transcriber for Whisper {
    fn name(&self) -> String {
        self.model.name().into()
    }

    fn prepare(&self) -> Result<(), EngineError> {
        // A call that is about to connect must not queue behind another call's judge.
        if self.model.is_ready_for(self.language) {
            return Ok(());
        }
        let (model, language) = (Arc::clone(&self.model), self.language);
        worker::GGML.run(move || model.prepare(language))
    }

    fn transcribe(&self, audio: &Pcm) -> Result<String, EngineError> {
        if audio.samples.iter().all(|sample| sample.unsigned_abs() < FAINTEST_SPEECH) {
            return Ok(String::new());
        }
        let (model, language, audio) = (Arc::clone(&self.model), self.language, audio.clone());
        worker::GGML.run(move || model.transcribe(&audio, language))
    }

    fn listen_for(
        &self,
        audio: &Pcm,
        transcript: &str,
        sought: &[Sought],
    ) -> Result<Vec<Find>, EngineError> {
        let (whisper, audio) = (self.clone(), audio.clone());
        let (transcript, sought) = (transcript.to_owned(), sought.to_vec());
        worker::GGML.run(move || {
            let Self { model, language, phonemes } = whisper;
            let look = SecondLook::new(&transcript, &sought, phonemes.as_ref(), language)?;
            if !look.has_suspects() {
                return Ok(Vec::new());
            }
            model.look_again(&audio, &transcript, &look, language)
        })
    }
}
