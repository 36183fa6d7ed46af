//! The engines that speak and listen.

use super::{EngineError, Find, Sought};
use crate::audio::{Pcm, SampleRate};

/// The caller's voice.
pub trait Speech: Send + Sync {
    /// Its name in results, such as `piper/en_US-ljspeech-medium`.
    fn name(&self) -> String;

    /// Loads what it needs. Called before a call whose words are not known beforehand.
    fn prepare(&self) -> Result<(), EngineError> {
        Ok(())
    }

    /// Says `text` at `rate`.
    fn speak(&self, text: &str, rate: SampleRate) -> Result<Pcm, EngineError>;
}

/// The caller's hearing.
pub trait Transcriber: Send + Sync {
    /// Its name in results, such as `whisper/base`.
    fn name(&self) -> String;

    /// Loads what it needs. Called before a call connects.
    fn prepare(&self) -> Result<(), EngineError> {
        Ok(())
    }

    /// The words in `audio`, at any rate; empty when it holds no speech.
    fn transcribe(&self, audio: &Pcm) -> Result<String, EngineError>;

    /// Listens to `audio` again for phrases that its `transcript` lacks. By default it finds none.
    fn listen_for(
        &self,
        _audio: &Pcm,
        _transcript: &str,
        _sought: &[Sought],
    ) -> Result<Vec<Find>, EngineError> {
        Ok(Vec::new())
    }
}

/// Follows one stream of 16 kHz audio, and tells speech from other sounds.
pub trait VoiceDetector: Send + Sync {
    /// Forgets the audio so far.
    fn reset(&mut self);

    /// The probability of speech in each of the detector's frames that `samples` complete.
    fn push(&mut self, samples: &[i16]) -> Result<Vec<f32>, EngineError>;
}
