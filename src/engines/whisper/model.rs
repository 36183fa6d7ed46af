//! One Whisper model in whisper.cpp.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use whisper_rs::{FullParams, SamplingStrategy, WhisperContext, WhisperError, WhisperState};

use super::header;
use super::look::{Decoder, SecondLook, Tokenizer};
use super::tidy::{repeats_itself, without_annotations, without_loop};
use super::windows::windows;
use crate::activity::Activity;
use crate::audio::{Pcm, SampleRate};
use crate::engine::Find;
use crate::engines::backend::ggml;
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
/// Silero misses faint speech, and Whisper's words change with the level, so all audio gets this peak.
const PEAK: f32 = 0.5 * i16::MAX as f32;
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
    /// The sound whose encoding `state` holds.
    encoded: Vec<f32>,
    tokenizer: Tokenizer,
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
        let _activity = Activity::begin(format!("loading {}", self.name()));
        let parameters = self.backend.whisper_parameters();
        let context = WhisperContext::new_with_params(&self.file.path, parameters)?;
        let (state, tokenizer) = (context.create_state()?, Tokenizer::of(&context)?);
        Ok(LoadedModel { context, state, encoded: Vec::new(), tokenizer })
    }

    pub(super) fn transcribe(&self, audio: &Pcm, language: &str) -> Result<String, EngineError> {
        self.prepare(language)?;
        let _activity = Activity::begin("transcribing");
        let windows = self.speech_in(audio)?;
        let mut slot = lock(&self.loaded);
        let loaded = slot.as_mut().expect("loaded by prepare");
        let mut texts = Vec::new();
        for sound in windows {
            texts.push(self.words_in(loaded, &sound, language).map_err(|it| self.failure(it))?);
        }
        texts.retain(|text| !text.is_empty());
        Ok(texts.join(" "))
    }

    /// Asks `audio` about the suspects in its `transcript`.
    pub(super) fn look_again(
        &self,
        audio: &Pcm,
        transcript: &str,
        look: &SecondLook,
        language: &str,
    ) -> Result<Vec<Find>, EngineError> {
        self.prepare(language)?;
        let _activity = Activity::begin("transcribing");
        let windows = self.speech_in(audio)?;
        let mut slot = lock(&self.loaded);
        let loaded = slot.as_mut().expect("loaded by prepare");
        let (mut finds, mut end) = (Vec::new(), 0);
        let mut look_at = |(index, sound): (usize, &Vec<f32>)| {
            let start = end;
            if index + 1 < windows.len() {
                // Only a window's words tell where it ends in the transcript.
                let words = self.words_in(loaded, sound, language)?;
                end = transcript
                    .floor_char_boundary(start + words.len() + usize::from(!words.is_empty()));
            } else {
                end = transcript.len();
                // The transcription left this sound encoded, unless another has come between.
                if loaded.encoded != *sound {
                    self.read(loaded, sound, language, positions_for(sound), 1)?;
                }
            }
            let LoadedModel { context, state, tokenizer, .. } = &mut *loaded;
            let mut decoder =
                Decoder { context, state, tokenizer, language, threads: self.threads };
            look.finds(start..end, &mut decoder).map(|found| finds.extend(found))
        };
        windows.iter().enumerate().try_for_each(&mut look_at).map_err(|it| self.failure(it))?;
        Ok(finds)
    }

    fn failure(&self, error: WhisperError) -> EngineError {
        EngineError::Failed(format!(
            "{} could not transcribe: {error}{}",
            self.name(),
            ggml::cause()
        ))
    }

    /// The sound of each window of speech, at one level however loud `audio` is.
    fn speech_in(&self, audio: &Pcm) -> Result<Vec<Vec<f32>>, EngineError> {
        // Levelled first: resampling rounds faint sound, and overshoots on clipped sound.
        let audio = levelled(audio).resampled(SampleRate::WIDEBAND);
        let mut samples = [&QUIET, &audio.samples[..], &QUIET].concat();
        samples.resize(samples.len().next_multiple_of(FRAME), 0);
        let probabilities = self.silero.detector().push(&samples)?;
        let sound_of = |window: Vec<Range<usize>>| {
            let frames =
                window.into_iter().flat_map(|span| &samples[span.start * FRAME..span.end * FRAME]);
            frames.map(|&sample| f32::from(sample) / 32768.0).collect()
        };
        Ok(windows(&probabilities).into_iter().map(sound_of).collect())
    }

    fn words_in(
        &self,
        loaded: &mut LoadedModel,
        sound: &[f32],
        language: &str,
    ) -> Result<String, WhisperError> {
        let (positions, cap) = (positions_for(sound), token_cap(sound.len()));
        let mut reading = self.read(loaded, sound, language, positions, cap)?;
        if reading.may_have_looped() && positions < MOST_POSITIONS {
            reading = self.read(loaded, sound, language, MOST_POSITIONS, cap)?;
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
        LoadedModel { context, state, encoded, .. }: &mut LoadedModel,
        sound: &[f32],
        language: &str,
        positions: usize,
        token_cap: usize,
    ) -> Result<Decoding, WhisperError> {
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
        encoded.clear();
        state.full(parameters, sound)?;
        encoded.extend(sound);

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

/// Encoding little more than the sound is several times faster, but can start a loop.
fn positions_for(sound: &[f32]) -> usize {
    (sound.len() / SAMPLES_PER_POSITION + SPARE_POSITIONS)
        .next_multiple_of(POSITION_BLOCK)
        .clamp(FEWEST_POSITIONS, MOST_POSITIONS)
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

fn levelled(audio: &Pcm) -> Pcm {
    let peak = audio.samples.iter().map(|sample| sample.unsigned_abs()).max().unwrap_or(0).max(1);
    let level = |&sample: &i16| (f32::from(sample) * PEAK / f32::from(peak)).round() as i16;
    Pcm { rate: audio.rate, samples: audio.samples.iter().map(level).collect() }
}
