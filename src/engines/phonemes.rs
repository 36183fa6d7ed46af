//! How text sounds: its phonemes in IPA, by eSpeak NG.

use std::path::PathBuf;

use espeak_ng::EspeakNg;

use super::choice::installed;
use super::language::Language;
use super::{EngineError, EngineOptions};
use crate::models::{ESPEAK_DATA, catalogue};

/// eSpeak's reading of one language. It keeps no state, so any thread may use it.
#[derive(Debug, Clone)]
pub(super) struct Phonemes {
    language: Language,
    data: PathBuf,
    fingerprint: String,
}

impl Phonemes {
    pub(super) fn knows(language: &Language) -> bool {
        espeak_ng::has_bundled_language(language.code())
    }

    pub(super) fn find(options: &EngineOptions, language: &Language) -> Result<Self, EngineError> {
        if !Self::knows(language) {
            let languages = espeak_ng::BUNDLED_LANGUAGES.join(", ");
            return Err(EngineError::Unavailable(format!(
                "voxcheck has eSpeak phonemes only, for {languages}, and none for {language}"
            )));
        }
        let data = installed(options, catalogue().known(ESPEAK_DATA))?;
        Ok(Self { language: language.clone(), fingerprint: data.fingerprint(), data: data.folder })
    }

    /// Changes when eSpeak's data does.
    pub(super) fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// The phonemes of `text`, with its stress marks, spaces and punctuation.
    pub(super) fn of(&self, text: &str) -> Result<String, EngineError> {
        EspeakNg::with_data_dir(self.language.tag(), &self.data)
            .and_then(|espeak| espeak.text_to_phonemes_phonemizer(text))
            .map_err(|error| EngineError::Failed(format!("eSpeak could not read text: {error}")))
    }

    /// The phonemes of each of `words`. A reading costs about as much for many words as for one.
    pub(super) fn of_each(&self, words: &[String]) -> Result<Vec<String>, EngineError> {
        let together = self.of(&words.join("; "))?;
        let each = Vec::from_iter(together.split(';').map(String::from));
        match words.len() {
            0 => Ok(Vec::new()),
            1 => Ok(vec![together]),
            count if count == each.len() => Ok(each),
            // eSpeak has dropped a mark, or a word holds one.
            count => {
                Ok([self.of_each(&words[..count / 2])?, self.of_each(&words[count / 2..])?]
                    .concat())
            }
        }
    }
}
