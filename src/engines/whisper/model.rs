//! One Whisper model in whisper.cpp.

use std::sync::{Mutex, OnceLock};

use whisper_rs::{
    FullParams, SamplingStrategy, WhisperContext, WhisperContextParameters, WhisperError,
    WhisperState,
};

use super::header;
use super::tidy::{repeats_itself, without_annotations, without_loop};
use super::windows::windows;
use crate::audio::{Pcm, SampleRate};
use crate::engines::choice::ModelFile;
use crate::engines::silero::{FRAME, Silero};
use crate::engines::{Backend, EngineError, lock};

const SAMPLES_PER_POSITION: usize = 320;
/// Flash attention reads whole blocks of positions, and a part-filled one holds stale data.
const POSITION_BLOCK: usize = 256;
/// The last whole block within the encoder's 1,500.
const MOST_POSITIONS: usize = 1280;
/// The fewest positions to encode. With fewer, the small models repeat themselves.
const FEWEST_POSITIONS: usize = 512;
const SPARE_POSITIONS: usize = 128;
/// A word that is cut close is heard better with a little silence around it.
const QUIET: [i16; 8 * FRAME] = [0; 8 * FRAME];
/// Silero misses faint speech, so audio is raised to this peak.
const LOWEST_PEAK: f32 = 0.5 * i16::MAX as f32;
/// Speech peaks at four times its mean level or more. Below this, it is clipped or it is garble.
const LOWEST_CREST_FACTOR: f32 = 2.5;
/// The mean log-probability of tokens that such sound must reach, to count as words.
const CONFIDENT: f32 = -0.6;

pub(in crate::engines) struct WhisperModel {
    file: ModelFile,
    silero: Silero,
    threads: usize,
    backend: Backend,
    /// Set once the model has loaded.
    is_multilingual: OnceLock<bool>,
    loaded: Mutex<Option<LoadedModel>>,
}

struct LoadedModel {
    context: WhisperContext,
    state: WhisperState,
}

/// One decoding of a window.
struct Decoding {
    text: String,
    mean_log_probability: f32,
    hit_token_cap: bool,
}

impl Decoding {
    fn may_have_looped(&self) -> bool {
        self.hit_token_cap || repeats_itself(&self.text)
    }
}

impl WhisperModel {
    pub(in crate::engines) fn new(
        file: ModelFile,
        silero: Silero,
        threads: usize,
        backend: Backend,
    ) -> Self {
        Self {
            file,
            silero,
            threads,
            backend,
            is_multilingual: OnceLock::new(),
            loaded: Mutex::new(None),
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.file.name
    }

    pub(super) fn is_ready_for(&self, language: &str) -> bool {
        self.is_multilingual.get().is_some_and(|&multilingual| multilingual || language == "en")
    }

    pub(super) fn prepare(&self, language: &str) -> Result<(), EngineError> {
        let mut slot = lock(&self.loaded);
        if slot.is_none() {
            self.silero.prepare()?;
            let unfit = |_| {
                let doubt = self.backend.doubt();
                self.file
                    .unloadable(format!("it is not a whole Whisper model in ggml format{doubt}"))
            };
            let loaded = slot.insert(self.load().map_err(unfit)?);
            self.is_multilingual.get_or_init(|| loaded.context.is_multilingual());
        }
        if self.is_ready_for(language) {
            return Ok(());
        }
        Err(EngineError::Unavailable(format!("{} knows only English, not {language}", self.name())))
    }

    fn load(&self) -> Result<LoadedModel, WhisperError> {
        if !header::is_plausible(&self.file.path) {
            return Err(WhisperError::InitError);
        }
        // With no logging back end compiled in, this silences whisper.cpp.
        whisper_rs::install_logging_hooks();
        let parameters =
            WhisperContextParameters { flash_attn: true, ..self.backend.whisper_parameters() };
        let context = WhisperContext::new_with_params(&self.file.path, parameters)?;
        Ok(LoadedModel { state: context.create_state()?, context })
    }

    pub(super) fn transcribe(&self, audio: &Pcm, language: &str) -> Result<String, EngineError> {
        self.prepare(language)?;
        let mut samples =
            [&QUIET, &audio.resampled(SampleRate::WIDEBAND).samples[..], &QUIET].concat();
        raise_if_faint(&mut samples);
        samples.resize(samples.len().next_multiple_of(FRAME), 0);
        let probabilities = self.silero.detector().push(&samples)?;

        let mut slot = lock(&self.loaded);
        let loaded = slot.as_mut().expect("loaded by prepare");
        let mut texts = Vec::new();
        for window in windows(&probabilities) {
            let frames =
                window.into_iter().flat_map(|span| &samples[span.start * FRAME..span.end * FRAME]);
            let sound = Vec::from_iter(frames.map(|&sample| f32::from(sample) / 32768.0));
            texts.push(self.words_in(loaded, &sound, language).map_err(|error| {
                EngineError::Failed(format!("{} could not transcribe: {error}", self.name()))
            })?);
        }
        texts.retain(|text| !text.is_empty());
        Ok(texts.join(" "))
    }

    fn words_in(
        &self,
        loaded: &mut LoadedModel,
        sound: &[f32],
        language: &str,
    ) -> Result<String, WhisperError> {
        // Encoding little more than the sound is several times faster, but can start a loop.
        let positions = (sound.len() / SAMPLES_PER_POSITION + SPARE_POSITIONS)
            .next_multiple_of(POSITION_BLOCK)
            .clamp(FEWEST_POSITIONS, MOST_POSITIONS);
        let mut reading = self.read(loaded, sound, language, positions)?;
        if reading.may_have_looped() && positions < MOST_POSITIONS {
            reading = self.read(loaded, sound, language, MOST_POSITIONS)?;
        }
        // G.711 that is read as PCM keeps the rhythm of speech, which can fool Silero.
        let is_unsure = reading.may_have_looped() || reading.mean_log_probability < CONFIDENT;
        if is_unsure && crest_factor(sound) < LOWEST_CREST_FACTOR {
            return Ok(String::new());
        }
        let text = without_annotations(&reading.text);
        Ok(if reading.hit_token_cap { without_loop(&text) } else { text })
    }

    fn read(
        &self,
        LoadedModel { context, state }: &mut LoadedModel,
        sound: &[f32],
        language: &str,
        positions: usize,
    ) -> Result<Decoding, WhisperError> {
        let token_cap = token_cap(sound.len());
        let mut parameters = FullParams::new(SamplingStrategy::Greedy { best_of: 1 });
        parameters.set_n_threads(self.threads as i32);
        parameters.set_language(Some(language));
        parameters.set_audio_ctx(positions as i32);
        parameters.set_max_tokens(token_cap as i32);
        parameters.set_no_context(true);
        // Timestamps stay on: without them a short clip often loops.
        parameters.set_single_segment(true);
        // No second tries at a higher temperature: the same sound gives the same words.
        parameters.set_temperature_inc(0.0);
        parameters.set_print_progress(false);
        state.full(parameters, sound)?;

        // A token may hold part of a character, so bytes are joined before they become text.
        let (mut bytes, mut tokens, mut log_probability) = (Vec::new(), 0, 0.0);
        for segment in state.as_iter() {
            bytes.extend_from_slice(segment.to_bytes()?);
            for token in (0..segment.n_tokens()).filter_map(|index| segment.get_token(index)) {
                if token.token_id() < context.token_eot() {
                    tokens += 1;
                    log_probability += token.token_data().plog;
                }
            }
        }
        Ok(Decoding {
            text: bytes.utf8_chunks().map(|chunk| chunk.valid()).collect(),
            mean_log_probability: log_probability / tokens.max(1) as f32,
            hit_token_cap: tokens >= token_cap,
        })
    }
}

/// More tokens than anyone says in this many samples.
fn token_cap(samples: usize) -> usize {
    const PER_SECOND: usize = 16;
    const DECODER_LIMIT: usize = 219;
    (PER_SECOND * (2 + samples / SampleRate::WIDEBAND.hertz() as usize)).min(DECODER_LIMIT)
}

/// The peak over the root mean square, leaving out digital silence.
fn crest_factor(sound: &[f32]) -> f32 {
    let squares = || sound.iter().map(|sample| sample * sample).filter(|&square| square > 0.0);
    (squares().fold(0.0, f32::max) * squares().count() as f32 / squares().sum::<f32>()).sqrt()
}

fn raise_if_faint(samples: &mut [i16]) {
    let peak = samples.iter().map(|sample| sample.unsigned_abs()).max().unwrap_or(0).max(1);
    let gain = (LOWEST_PEAK / f32::from(peak)).max(1.0);
    samples.iter_mut().for_each(|sample| *sample = (f32::from(*sample) * gain) as i16);
}
