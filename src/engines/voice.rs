//! What a model must do to be the caller's voice.

use super::EngineError;
use super::language::Language;
use crate::audio::SampleRate;

/// One speaker of one model. The model loads when it first has to make a sound.
pub(super) trait Voice: Send + Sync {
    /// Its name in results: `kokoro/af_heart`.
    fn name(&self) -> String;

    fn language(&self) -> Language;

    /// Tells its sound from that of any other voice.
    fn fingerprint(&self) -> String;

    fn rate(&self) -> SampleRate;

    /// `text` in the model's own symbols, with its spaces and punctuation.
    fn phonemes(&self, text: &str) -> Result<String, EngineError>;

    /// The samples for a sentence's `phonemes`, at any level.
    fn sound_of(&self, phonemes: &str, speed: f32) -> Result<Vec<f32>, EngineError>;
}
