//! How the caller speaks, hears and judges.

use serde::{Deserialize, Serialize};

use crate::audio::SampleRate;
use crate::named_enum::named_enum;

named_enum! {
    /// The form that one side's words take.
    Modality {
        /// Typed.
        Text = "text",
        /// Spoken.
        Audio = "audio",
    }
}

/// The engine that a file asks for. Where it names none, the profile's serves.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EngineChoice {
    /// `piper`, `kokoro`, `whisper` or `llama`, or a Pipecat service that one of them stands in for.
    pub service: Option<String>,
    /// A catalogue name or a local file: the `model`, or for speech the `voice`.
    pub model: Option<String>,
    /// A Python factory, which a local engine stands in for.
    pub factory: Option<String>,
}

/// The `user:` block.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UserSettings {
    /// Whether the caller types or speaks.
    pub modality: Modality,
    /// The voice that it speaks in.
    pub speech: SpeechSettings,
}

impl Default for UserSettings {
    fn default() -> Self {
        Self { modality: Modality::Text, speech: SpeechSettings::default() }
    }
}

/// The `user.speech:` block.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpeechSettings {
    /// The voice.
    pub engine: EngineChoice,
    /// Voices that a simulation's runs take in turn, by their seeds. The first is `engine`'s.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub voices: Vec<String>,
    /// A name or a number, for a voice with several speakers; else the voice's own default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// A language tag such as `en` or `es-ES`; else the voice's own.
    pub language: Option<String>,
    /// The pace, where 1 is the voice's own.
    pub speed: f32,
    /// The microphone's rate.
    pub sample_rate: SampleRate,
}

impl SpeechSettings {
    /// The settings of the run with this seed, which name one voice.
    pub fn for_seed(&self, seed: u32) -> Self {
        let mut settings = Self { voices: Vec::new(), ..self.clone() };
        if let Some(place) = (seed as usize).checked_rem(self.voices.len()) {
            settings.engine.model = Some(self.voices[place].clone());
        }
        settings
    }
}

impl Default for SpeechSettings {
    fn default() -> Self {
        Self {
            engine: EngineChoice::default(),
            voices: Vec::new(),
            speaker: None,
            language: None,
            speed: 1.0,
            sample_rate: SampleRate::WIDEBAND,
        }
    }
}

/// The `judge:` block.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JudgeSettings {
    /// Whether the bot's replies are read or heard.
    pub modality: Modality,
    /// What hears them.
    pub transcription: TranscriptionSettings,
    /// The model that judges.
    pub engine: EngineChoice,
}

impl Default for JudgeSettings {
    fn default() -> Self {
        Self {
            modality: Modality::Text,
            transcription: TranscriptionSettings::default(),
            engine: EngineChoice::default(),
        }
    }
}

/// The `judge.transcription:` block.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TranscriptionSettings {
    /// The model.
    pub engine: EngineChoice,
    /// The language that the bot speaks; English if not given. It is never guessed.
    pub language: Option<String>,
    /// Names and terms to listen for in all of the bot's speech, beside those that checks name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vocabulary: Vec<String>,
}
