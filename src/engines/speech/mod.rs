//! The caller's speech: text is respelt, then spoken by a voice a sentence at a time, and cached.

mod casting;
mod pauses;
mod pieces;
mod respell;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub(crate) use casting::kokoro_voice;
pub(super) use casting::{Cast, cast};

use super::voice::Voice;
use super::{DiskCache, EngineError, Speech, worker};
use crate::activity::Activity;
use crate::audio::{Pcm, SampleRate};
use crate::text;

const SPEEDS: RangeInclusive<f32> = 0.25..=4.0;
/// About twenty minutes of speech.
const MOST_CHARACTERS: usize = 20_000;
/// A model's memory grows with the piece that it speaks. This is about ten seconds.
const MOST_PHONEMES: usize = 160;
/// Each piece's peak, which leaves room for resampling.
const PEAK: f32 = 0.8 * i16::MAX as f32;
/// Raise this when the same text and voice would come out differently.
const SYNTHESIS_VERSION: u32 = 2;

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

/// `text` as eSpeak must see it, to read it as a speaker of the language with this code would.
pub(super) fn respelt(text: &str, language: &str) -> String {
    match language {
        "en" => respell::in_english(text),
        _ => respell::in_any_language(text),
    }
}

/// A voice at one speed, behind the cache.
#[derive(Clone)]
pub(super) struct CachedVoice {
    voice: Arc<dyn Voice>,
    speed: f32,
    cache: Option<DiskCache>,
}

impl CachedVoice {
    pub(super) fn new(
        voice: Arc<dyn Voice>,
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
        let pcm = self.say(text)?.resampled(rate);
        if let Some(cache) = &self.cache {
            let bytes = Vec::from_iter(pcm.samples.iter().flat_map(|sample| sample.to_le_bytes()));
            cache.put(key.as_bytes(), &bytes);
        }
        Ok(pcm)
    }

    /// Speaks at the voice's own rate.
    fn say(&self, text: &str) -> Result<Pcm, EngineError> {
        let (phonemes, rate) = (self.voice.phonemes(text)?, self.voice.rate());
        let mut samples = Vec::new();
        for piece in pieces::sentences(&phonemes, MOST_PHONEMES).filter(|it| text::has_words(it)) {
            let sound = self.voice.sound_of(piece, self.speed)?;
            let peak = sound.iter().fold(0.01_f32, |peak, sample| peak.max(sample.abs()));
            let levelled = sound.iter().map(|sample| (sample / peak * PEAK).round() as i16);
            samples.extend(pauses::shortened(&Pcm { rate, samples: levelled.collect() }));
        }
        if samples.is_empty() {
            return Err(EngineError::Failed(format!("{} cannot pronounce {text:?}", self.name())));
        }
        Ok(Pcm { rate, samples })
    }
}

impl Speech for CachedVoice {
    fn name(&self) -> String {
        self.voice.name()
    }

    fn prepare(&self) -> Result<(), EngineError> {
        let speech = self.clone();
        worker::SPEECH.run(move || speech.say("a").map(drop))
    }

    fn speak(&self, text: &str, rate: SampleRate) -> Result<Pcm, EngineError> {
        check_text(text).map_err(EngineError::Failed)?;
        let text = respelt(text, self.voice.language().code());
        let (voice, speed, hertz) = (self.voice.fingerprint(), self.speed, rate.hertz());
        let key = format!("{SYNTHESIS_VERSION} {voice} {speed} {hertz} {text}");
        if let Some(pcm) = self.cached(&key, rate) {
            return Ok(pcm);
        }
        let (speech, _activity) = (self.clone(), Activity::begin("synthesizing speech"));
        worker::SPEECH.run(move || speech.synthesize(&key, &text, rate))
    }
}
