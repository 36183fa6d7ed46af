//! The caller's hearing: Silero finds the speech, and whisper.cpp writes it down.
//!
//! Whisper makes up words for silence and noise, so it is given nothing else.

mod header;
mod model;
mod tidy;
mod windows;

use std::sync::Arc;

pub(super) use model::WhisperModel;

use super::language::Language;
use super::{EngineError, Transcriber, worker};
use crate::audio::{Pcm, is_audible};

/// A model, pinned to one language.
pub(super) struct Whisper {
    model: Arc<WhisperModel>,
    language: &'static str,
}

impl Whisper {
    pub(super) fn new(model: Arc<WhisperModel>, language: &Language) -> Result<Self, EngineError> {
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
        Ok(Self { model, language })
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
        if !audio.samples.iter().any(|&sample| is_audible(sample)) {
            return Ok(String::new());
        }
        let (model, language, audio) = (Arc::clone(&self.model), self.language, audio.clone());
        worker::GGML.run(move || model.transcribe(&audio, language))
    }
}
