//! Piper's voices, run directly on ONNX Runtime.

mod config;

use std::sync::Arc;

use config::Config;
use ort::value::Tensor;

use super::choice::ModelFile;
use super::language::Language;
use super::onnx::LazyModel;
use super::phonemes::Phonemes;
use super::voice::Voice;
use super::{EngineError, EngineOptions};
use crate::audio::SampleRate;
use crate::models::sha256_hex;
use crate::text;

const MOST_CONFIG_BYTES: u64 = 1 << 20;

/// A Piper file, which holds one speaker or many.
pub(super) struct Piper {
    model: LazyModel,
    config: Config,
    phonemes: Phonemes,
    fingerprint: String,
}

impl Piper {
    /// Reads the file's settings, and loads no model.
    pub(super) fn open(
        file: ModelFile,
        options: &EngineOptions,
        threads: usize,
    ) -> Result<Self, EngineError> {
        let path = file.path.with_added_extension("json");
        let unreadable = |error: &dyn std::error::Error| {
            file.unloadable(format!("its settings, {}: {error}", path.display()))
        };
        let json = text::read_file(&path, MOST_CONFIG_BYTES).map_err(|error| unreadable(&error))?;
        let config: Config = serde_json::from_str(&json).map_err(|error| unreadable(&error))?;
        if config.phoneme_type.as_ref().is_some_and(|kind| kind != "espeak") {
            return Err(file.unloadable("voxcheck has eSpeak phonemes only"));
        }
        let phonemes = Phonemes::find(options, &Language::new(&config.espeak.voice))?;
        let identity = format!("{} {} {json}", file.fingerprint, phonemes.fingerprint());
        let model = LazyModel::new(file, options, threads)?;
        Ok(Self { model, config, phonemes, fingerprint: sha256_hex(identity.as_bytes()) })
    }

    /// The speaker with this name or number, or else the file's default.
    pub(super) fn voice(self: Arc<Self>, speaker: Option<&str>) -> Result<PiperVoice, EngineError> {
        let file = &self.model.file().name;
        let name = speaker.map_or(file.clone(), |speaker| format!("{file}#{speaker}"));
        let speaker = (self.config.speaker(speaker))
            .map_err(|lack| EngineError::Unavailable(format!("{file} {lack}")))?;
        Ok(PiperVoice { piper: self, speaker, name })
    }
}

pub(super) struct PiperVoice {
    piper: Arc<Piper>,
    speaker: i64,
    name: String,
}

impl Voice for PiperVoice {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn language(&self) -> Language {
        self.piper.config.language()
    }

    fn fingerprint(&self) -> String {
        format!("{} {}", self.piper.fingerprint, self.speaker)
    }

    fn rate(&self) -> SampleRate {
        self.piper.config.audio.sample_rate
    }

    fn phonemes(&self, text: &str) -> Result<String, EngineError> {
        self.piper.phonemes.of(text)
    }

    fn sound_of(&self, phonemes: &str, speed: f32) -> Result<Vec<f32>, EngineError> {
        let config = &self.piper.config;
        let ids = config.ids(phonemes);
        // With both noise scales at zero, the same text always gives the same samples.
        let scales = vec![0.0, config.inference.length_scale / speed, 0.0];
        self.piper.model.run(|session| {
            let mut inputs = ort::inputs![
                "input_lengths" => Tensor::from_array(([1], vec![ids.len() as i64]))?,
                "input" => Tensor::from_array(([1, ids.len()], ids))?,
                "scales" => Tensor::from_array(([3], scales))?,
            ];
            if config.num_speakers > 1 {
                inputs.push(("sid".into(), Tensor::from_array(([1], vec![self.speaker]))?.into()));
            }
            Ok(session.run(inputs)?[0].try_extract_tensor::<f32>()?.1.to_vec())
        })
    }
}
