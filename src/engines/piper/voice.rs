//! One Piper voice, run directly on ONNX Runtime.

use std::sync::Mutex;

use ort::session::Session;
use ort::value::Tensor;

use super::config::Config;
use super::pieces::sentences;
use crate::audio::Pcm;
use crate::engines::choice::ModelFile;
use crate::engines::language::Language;
use crate::engines::onnx::Runtime;
use crate::engines::phonemes::Phonemes;
use crate::engines::{EngineError, EngineOptions, lock};
use crate::models::sha256_hex;
use crate::text;

const MOST_CONFIG_BYTES: u64 = 1 << 20;
/// The model's memory grows with the piece that it speaks. This is about ten seconds.
const MOST_PHONEMES: usize = 160;
/// Each piece's peak, which leaves room for resampling.
const PEAK: f32 = 0.8 * i16::MAX as f32;

pub(in crate::engines) struct Voice {
    file: ModelFile,
    config: Config,
    fingerprint: String,
    runtime: Runtime,
    phonemes: Phonemes,
    threads: usize,
    session: Mutex<Option<Session>>,
}

impl Voice {
    /// Reads the voice's settings. The model itself loads when it first has to speak.
    pub(in crate::engines) fn open(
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
        Ok(Self {
            file,
            config,
            fingerprint: sha256_hex(identity.as_bytes()),
            runtime: Runtime::find(options)?,
            phonemes,
            threads,
            session: Mutex::new(None),
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.file.name
    }

    pub(in crate::engines) fn language(&self) -> Language {
        self.config.language()
    }

    pub(super) fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Speaks at the voice's own rate.
    pub(super) fn say(&self, text: &str, speed: f32) -> Result<Pcm, EngineError> {
        let failed = |error: &dyn std::error::Error| {
            EngineError::Failed(format!("{} could not speak: {error}", self.name()))
        };
        let phonemes = self.phonemes.of(text)?;
        let mut slot = lock(&self.session);
        let session = match &mut *slot {
            Some(session) => session,
            None => slot.insert(self.runtime.open(&self.file, self.threads)?),
        };
        let mut samples = Vec::new();
        for piece in sentences(&phonemes, MOST_PHONEMES).filter(|piece| text::has_words(piece)) {
            samples.extend(self.sound_of(session, piece, speed).map_err(|error| failed(&error))?);
        }
        if samples.is_empty() {
            return Err(EngineError::Failed(format!("{} cannot pronounce {text:?}", self.name())));
        }
        Ok(Pcm { rate: self.config.audio.sample_rate, samples })
    }

    fn sound_of(&self, session: &mut Session, phonemes: &str, speed: f32) -> ort::Result<Vec<i16>> {
        let ids = self.config.ids(phonemes);
        // With both noise scales at zero, the same text always gives the same samples.
        let scales = vec![0.0, self.config.inference.length_scale / speed, 0.0];
        let mut inputs = ort::inputs![
            "input_lengths" => Tensor::from_array(([1], vec![ids.len() as i64]))?,
            "input" => Tensor::from_array(([1, ids.len()], ids))?,
            "scales" => Tensor::from_array(([3], scales))?,
        ];
        if self.config.num_speakers > 1 {
            inputs.push(("sid".into(), Tensor::from_array(([1], vec![0_i64]))?.into()));
        }
        let outputs = session.run(inputs)?;
        let (_, sound) = outputs[0].try_extract_tensor::<f32>()?;
        let peak = sound.iter().fold(0.01_f32, |peak, sample| peak.max(sample.abs()));
        Ok(sound.iter().map(|sample| (sample / peak * PEAK).round() as i16).collect())
    }
}
