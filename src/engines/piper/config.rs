//! The `.onnx.json` file that comes with each Piper voice.

use std::collections::HashMap;

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::audio::SampleRate;
use crate::engines::language::Language;

const START: char = '^';
const GAP: char = '_';
const END: char = '$';

#[derive(Deserialize)]
pub(super) struct Config {
    pub(super) audio: Audio,
    pub(super) espeak: Espeak,
    pub(super) inference: Inference,
    pub(super) num_speakers: usize,
    pub(super) phoneme_type: Option<String>,
    language: Option<Locale>,
    phoneme_id_map: HashMap<String, Vec<i64>>,
}

#[derive(Deserialize)]
pub(super) struct Audio {
    pub(super) sample_rate: SampleRate,
}

#[derive(Deserialize)]
pub(super) struct Espeak {
    pub(super) voice: String,
}

#[derive(Deserialize)]
pub(super) struct Inference {
    pub(super) length_scale: f32,
}

#[derive(Deserialize)]
struct Locale {
    code: String,
}

impl Config {
    pub(super) fn language(&self) -> Language {
        Language::new(self.language.as_ref().map_or(&self.espeak.voice, |locale| &locale.code))
    }

    /// The model's input for `phonemes`. Those that the voice does not know are left out.
    pub(super) fn ids(&self, phonemes: &str) -> Vec<i64> {
        let ids_of = |symbol: char| self.phoneme_id_map.get(&*symbol.encode_utf8(&mut [0; 4]));
        let spoken = phonemes.nfd().filter(|symbol| ![START, GAP, END].contains(symbol));
        let known = [START].into_iter().chain(spoken).filter_map(ids_of);
        let spaced = known.flat_map(|ids| [Some(ids), ids_of(GAP)]).chain([ids_of(END)]);
        spaced.flatten().flatten().copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phonemes_are_framed_and_spaced_and_keep_their_punctuation() {
        let config: Config = serde_json::from_str(
            r#"{"audio": {"sample_rate": 22050}, "espeak": {"voice": "en-us"},
                "inference": {"length_scale": 1}, "num_speakers": 1,
                "phoneme_id_map": {"_": [0], "^": [1], "$": [2], "a": [14], ",": [8]}}"#,
        )
        .unwrap();
        assert_eq!(config.ids("a,x$a"), [1, 0, 14, 0, 8, 0, 14, 0, 2]);
        assert_eq!(config.language(), Language::new("en_US"));
    }
}
