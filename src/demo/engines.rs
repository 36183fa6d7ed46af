//! The bot's engines, shared by all its calls.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::playback::rate;
use super::rules::GREETING;
use crate::engines::silero::Silero;
use crate::engines::{EngineError, EngineOptions, Engines, Speech, Transcriber};
use crate::scenario::{SpeechSettings, TranscriptionSettings};

/// This voice, if installed, tells the bot from the caller in a recording.
const VOICE: &str = "en_US-john-medium";

pub(super) struct BotEngines {
    pub(super) silero: Silero,
    pub(super) transcriber: Arc<dyn Transcriber>,
    speech: Arc<dyn Speech>,
    /// The sound of each text so far. The rules have few texts, so this stays small.
    spoken: Mutex<HashMap<String, Arc<[i16]>>>,
}

impl BotEngines {
    pub(super) fn load(engines: &Engines) -> Result<Self, EngineError> {
        let transcriber = engines.transcriber(&TranscriptionSettings::default())?.engine;
        let silero = Silero::find(engines.options())?;
        // A cached greeting would leave the voice to load in the middle of a call.
        let uncached = Engines::new(EngineOptions { no_cache: true, ..engines.options().clone() });
        let mut own_voice = SpeechSettings::default();
        own_voice.engine.model = Some(VOICE.into());
        let speech =
            uncached.speech(&own_voice).or_else(|_| uncached.speech(&SpeechSettings::default()))?;

        let engines = Self { silero, transcriber, speech: speech.engine, spoken: Mutex::default() };
        engines.silero.prepare()?;
        engines.transcriber.prepare()?;
        engines.sound_of(GREETING)?;
        Ok(engines)
    }

    pub(super) fn sound_of(&self, text: &str) -> Result<Arc<[i16]>, EngineError> {
        let spoken = || self.spoken.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sound) = spoken().get(text) {
            return Ok(Arc::clone(sound));
        }
        let sound = Arc::from(self.speech.speak(text, rate())?.samples);
        spoken().insert(text.into(), Arc::clone(&sound));
        Ok(sound)
    }
}

/// Runs an engine's work off the bot's thread.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, EngineError> + Send + 'static,
) -> Result<T, EngineError> {
    let result = tokio::task::spawn_blocking(work).await;
    result.unwrap_or_else(|error| Err(EngineError::Failed(error.to_string())))
}
