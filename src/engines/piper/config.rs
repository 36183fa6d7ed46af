//! The `.onnx.json` file that comes with each Piper voice.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::audio::SampleRate;
use crate::engines::language::Language;

const START: &str = "^";
const GAP: &str = "_";
const END: &str = "$";
const MOST_SPEAKERS_SHOWN: usize = 8;

#[derive(Deserialize)]
pub(super) struct Config {
    pub(super) audio: Audio,
    pub(super) espeak: Espeak,
    pub(super) inference: Inference,
    pub(super) num_speakers: usize,
    pub(super) phoneme_type: Option<String>,
    language: Option<Locale>,
    phoneme_id_map: HashMap<String, Vec<i64>>,
    /// Vowels that the voice takes as one phoneme where they follow each other.
    vowel_clusters: Option<Vec<Vec<String>>>,
    #[serde(default)]
    speaker_id_map: BTreeMap<String, i64>,
    #[serde(default)]
    default_speaker_id: i64,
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
        let ids_of = |symbol: &str| self.phoneme_id_map.get(symbol);
        let phonemes = String::from_iter(phonemes.nfd());
        let spoken = self.symbols(&phonemes).filter(|symbol| ![START, GAP, END].contains(symbol));
        let known = [START].into_iter().chain(spoken).filter_map(ids_of);
        let spaced = known.flat_map(|ids| [Some(ids), ids_of(GAP)]).chain([ids_of(END)]);
        spaced.flatten().flatten().copied().collect()
    }

    /// Each character of `phonemes`, or the longest cluster that starts at it.
    fn symbols<'a>(&self, mut phonemes: &'a str) -> impl Iterator<Item = &'a str> {
        let clusters = Vec::from_iter(self.vowel_clusters.iter().flatten().map(|it| it.concat()));
        std::iter::from_fn(move || {
            let first = phonemes.chars().next()?.len_utf8();
            let fitting = clusters.iter().filter(|cluster| phonemes.starts_with(*cluster));
            let (symbol, rest) =
                phonemes.split_at(fitting.map(String::len).fold(first, usize::max));
            phonemes = rest;
            Some(symbol)
        })
    }

    /// The id of the speaker with this name, or else this number. An error follows the voice's name.
    pub(super) fn speaker(&self, wanted: Option<&str>) -> Result<i64, String> {
        let Some(wanted) = wanted else { return Ok(self.default_speaker_id) };
        let last = self.num_speakers.saturating_sub(1);
        let numbered = || wanted.parse().ok().filter(|id| (0..=last as i64).contains(id));
        self.speaker_id_map.get(wanted).copied().or_else(numbered).ok_or_else(|| {
            if last == 0 {
                return format!("has one speaker, so leave out the speaker {wanted:?}");
            }
            let names = Vec::from_iter(self.speaker_id_map.keys().take(MOST_SPEAKERS_SHOWN));
            format!(
                "has no speaker {wanted:?}; give a number from 0 to {last}, \
                 or a name from its `speaker_id_map`, such as {names:?}"
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(more: &str) -> Config {
        let json = format!(
            r#"{{"audio": {{"sample_rate": 22050}}, "espeak": {{"voice": "en-us"}},
                "inference": {{"length_scale": 1}}, {more}, "phoneme_id_map": {{"_": [0], "^": [1],
                "$": [2], "a": [14], ",": [8], "ɪ": [74], "ə": [59], "aɪ": [161], "aɪə": [162]}}}}"#
        );
        serde_json::from_str(&json).unwrap()
    }

    #[test]
    fn phonemes_are_framed_and_spaced_and_keep_their_punctuation() {
        let config = config(r#""num_speakers": 1"#);
        assert_eq!(config.ids("a,x$aɪ"), [1, 0, 14, 0, 8, 0, 14, 0, 74, 0, 2]);
        assert_eq!(config.language(), Language::new("en_US"));
    }

    #[test]
    fn the_longest_vowel_cluster_is_one_phoneme() {
        let config =
            config(r#""num_speakers": 1, "vowel_clusters": [["a","ɪ"], ["a","ɪ","ə"], []]"#);
        assert_eq!(config.ids("aaɪaɪəɪ"), [1, 0, 14, 0, 161, 0, 162, 0, 74, 0, 2]);
    }

    #[test]
    fn a_speaker_is_chosen_by_name_and_then_by_number() {
        let many = config(
            r#""num_speakers": 3, "default_speaker_id": 1, "speaker_id_map": {"ann": 2, "2": 0}"#,
        );
        let chosen = [None, Some("ann"), Some("2"), Some("0")].map(|it| many.speaker(it).unwrap());
        assert_eq!(chosen, [1, 2, 0, 0]);
        for wrong in ["3", "-1", "bob"] {
            assert!(many.speaker(Some(wrong)).unwrap_err().contains("from 0 to 2"));
        }
        let one = config(r#""num_speakers": 1"#);
        assert!(one.speaker(Some("1")).unwrap_err().contains("one speaker"));
    }
}
