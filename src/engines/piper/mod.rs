//! The caller's voice: text to phonemes by eSpeak NG, then to sound by a Piper voice.

mod config;
mod pieces;
mod respell;
mod voice;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub(super) use voice::Voice;

use super::{DiskCache, EngineError, Speech, worker};
use crate::audio::{Pcm, SampleRate};
use crate::text;

const SPEEDS: RangeInclusive<f32> = 0.25..=4.0;
/// About twenty minutes of speech.
const MOST_CHARACTERS: usize = 20_000;
/// Raise this when the same text and voice would come out differently.
const SYNTHESIS_VERSION: u32 = 1;

/// Refuses a speed that the voices cannot keep.
pub(crate) fn check_speed(speed: f32) -> Result<(), String> {
    let (slowest, fastest) = SPEEDS.into_inner();
    let refusal = || format!("a speed of {speed} is outside {slowest} to {fastest}");
    SPEEDS.contains(&speed).then_some(()).ok_or_else(refusal)
}

/// Refuses text that has nothing to say, or too much.
pub(crate) fn check_text(text: &str) -> Result<(), String> {
    if text.chars().count() > MOST_CHARACTERS {
        return Err(format!("the caller says at most {MOST_CHARACTERS} characters at once"));
    }
    text::has_words(text)
        .then_some(())
        .ok_or_else(|| format!("there is nothing to say in {text:?}"))
}

/// A voice at one speed, behind the cache.
#[derive(Clone)]
pub(super) struct Piper {
    voice: Arc<Voice>,
    speed: f32,
    cache: Option<DiskCache>,
}

impl Piper {
    pub(super) fn new(
        voice: Arc<Voice>,
        speed: f32,
        cache: Option<DiskCache>,
    ) -> Result<Self, EngineError> {
        check_speed(speed).map_err(EngineError::Unavailable)?;
        Ok(Self { voice, speed, cache })
    }

    fn cached(&self, key: &str, rate: SampleRate) -> Option<Pcm> {
        let bytes = self.cache.as_ref()?.get(key.as_bytes())?;
        let samples = bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair)).collect();
        Some(Pcm { rate, samples })
    }

    fn synthesize(&self, key: &str, text: &str, rate: SampleRate) -> Result<Pcm, EngineError> {
        // Another call may have said the same while this one was queued.
        if let Some(pcm) = self.cached(key, rate) {
            return Ok(pcm);
        }
        let pcm = self.voice.say(text, self.speed)?.resampled(rate);
        if let Some(cache) = &self.cache {
            let bytes = Vec::from_iter(pcm.samples.iter().flat_map(|sample| sample.to_le_bytes()));
            cache.put(key.as_bytes(), &bytes);
        }
        Ok(pcm)
    }
}

impl Speech for Piper {
    fn name(&self) -> String {
        self.voice.name().into()
    }

    fn prepare(&self) -> Result<(), EngineError> {
        let (voice, speed) = (self.voice.clone(), self.speed);
        worker::SPEECH.run(move || voice.say("a", speed).map(drop))
    }

    fn speak(&self, text: &str, rate: SampleRate) -> Result<Pcm, EngineError> {
        check_text(text).map_err(EngineError::Failed)?;
        let text = match self.voice.language().code() {
            "en" => respell::in_english(text),
            _ => respell::in_any_language(text),
        };
        let (voice, speed, hertz) = (self.voice.fingerprint(), self.speed, rate.hertz());
        let key = format!("{SYNTHESIS_VERSION} {voice} {speed} {hertz} {text}");
        if let Some(pcm) = self.cached(&key, rate) {
            return Ok(pcm);
        }
        let piper = self.clone();
        worker::SPEECH.run(move || piper.synthesize(&key, &text, rate))
    }
}
