//! Kokoro-82M, run directly on ONNX Runtime: one model, and a file of styles for each voice.

mod symbols;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use ort::value::Tensor;
use serde::Deserialize;
pub(super) use symbols::Reading;

use super::choice::{ModelFile, installed};
use super::language::Language;
use super::onnx::LazyModel;
use super::phonemes::Phonemes;
use super::voice::Voice;
use super::{EngineError, EngineOptions};
use crate::audio::SampleRate;
use crate::models::{KOKORO_VOICES, catalogue};

const HERTZ: u32 = 24_000;
/// The most symbols that the model takes at once. A voice has a style for each length.
const MOST_SYMBOLS: usize = 510;
const STYLE_WIDTH: usize = 256;
/// The id that opens and closes the model's input.
const EDGE: i64 = 0;

#[derive(Deserialize)]
struct Tokenizer {
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<char, i64>,
}

pub(super) struct Kokoro {
    model: LazyModel,
    ids: HashMap<char, i64>,
    voices: PathBuf,
    fingerprint: String,
}

impl Kokoro {
    /// Reads the model's symbols, and loads no model.
    pub(super) fn open(
        file: ModelFile,
        options: &EngineOptions,
        threads: usize,
    ) -> Result<Self, EngineError> {
        let path = file.path.with_file_name("tokenizer.json");
        let read = || std::io::Result::Ok(serde_json::from_slice::<Tokenizer>(&fs::read(&path)?)?);
        let tokenizer =
            read().map_err(|error| file.unloadable(format!("{}: {error}", path.display())))?;
        let voices = installed(options, catalogue().known(KOKORO_VOICES))?;
        Ok(Self {
            fingerprint: format!("{} {}", file.fingerprint, voices.fingerprint()),
            model: LazyModel::new(file, options, threads)?,
            ids: tokenizer.model.vocab,
            voices: voices.folder,
        })
    }

    pub(super) fn voice(
        self: Arc<Self>,
        name: &'static str,
        reading: Reading,
        options: &EngineOptions,
    ) -> Result<KokoroVoice, EngineError> {
        let phonemes = Phonemes::find(options, &reading.language())?;
        Ok(KokoroVoice { kokoro: self, name, reading, phonemes })
    }
}

pub(super) struct KokoroVoice {
    kokoro: Arc<Kokoro>,
    name: &'static str,
    reading: Reading,
    phonemes: Phonemes,
}

impl KokoroVoice {
    /// The voice's style for a sentence of `length` symbols.
    fn style(&self, length: usize) -> Result<Vec<f32>, EngineError> {
        let path = self.kokoro.voices.join(self.name).with_extension("bin");
        let unloadable = |reason: &dyn std::fmt::Display| {
            self.kokoro.model.file().unloadable(format!("{}: {reason}", path.display()))
        };
        let bytes = fs::read(&path).map_err(|error| unloadable(&error))?;
        let mut styles = bytes.as_chunks().0.chunks_exact(STYLE_WIDTH);
        let style = styles.nth(length.saturating_sub(1)).ok_or_else(|| unloadable(&"too short"))?;
        Ok(style.iter().copied().map(f32::from_le_bytes).collect())
    }
}

impl Voice for KokoroVoice {
    fn name(&self) -> String {
        format!("kokoro/{}", self.name)
    }

    fn language(&self) -> Language {
        self.reading.language()
    }

    fn fingerprint(&self) -> String {
        let Self { kokoro, name, reading, phonemes } = self;
        format!("{} {} {name} {reading:?}", kokoro.fingerprint, phonemes.fingerprint())
    }

    fn rate(&self) -> SampleRate {
        SampleRate::new(HERTZ).expect("a usual rate")
    }

    fn phonemes(&self, text: &str) -> Result<String, EngineError> {
        let mut symbols = self.reading.symbols(&self.phonemes.of(text)?);
        symbols.retain(|symbol| self.kokoro.ids.get(&symbol).is_some_and(|&id| id != EDGE));
        Ok(symbols)
    }

    fn sound_of(&self, phonemes: &str, speed: f32) -> Result<Vec<f32>, EngineError> {
        let ids =
            Vec::from_iter(phonemes.chars().filter_map(|it| self.kokoro.ids.get(&it).copied()));
        assert!(ids.len() <= MOST_SYMBOLS, "long sentences are cut before they are spoken");
        let style = self.style(ids.len())?;
        let ids = [&[EDGE], &ids[..], &[EDGE]].concat();
        self.kokoro.model.run(|session| {
            let inputs = ort::inputs![
                "input_ids" => Tensor::from_array(([1, ids.len()], ids))?,
                "style" => Tensor::from_array(([1, STYLE_WIDTH], style))?,
                "speed" => Tensor::from_array(([1], vec![speed]))?,
            ];
            Ok(session.run(inputs)?[0].try_extract_tensor::<f32>()?.1.to_vec())
        })
    }
}
