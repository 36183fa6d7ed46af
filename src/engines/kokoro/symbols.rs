//! eSpeak's IPA in the symbols that Kokoro was trained on, which its makers' `misaki` defines.
//! A diphthong or an affricate is one symbol there, and most of the diphthongs are capitals.

use crate::engines::language::Language;

type Table = &'static [(&'static str, &'static str)];

const ANY_LANGUAGE: Table = &[
    ("aɪ", "I"),
    ("aʊ", "W"),
    ("eɪ", "A"),
    ("oʊ", "O"),
    ("əʊ", "Q"),
    ("ɔɪ", "Y"),
    ("dʒ", "ʤ"),
    ("tʃ", "ʧ"),
];

const ENGLISH: Table = &[
    ("ʔˌn\u{329}", "tn"),
    ("ʔn\u{329}", "tn"),
    ("n\u{329}", "ᵊn"),
    ("l\u{329}", "ᵊl"),
    ("m\u{329}", "ᵊm"),
    ("ʲo", "jɔ"),
    ("ʲoʊ", "jO"),
    ("ʲə", "jə"),
    ("ʲəʊ", "jQ"),
    ("ʲ", ""),
    ("\u{303}", ""),
    ("ɚ", "əɹ"),
    ("ɚɹ", "əɹ"),
    ("ɐ", "ə"),
    ("e", "A"),
    ("o", "ɔ"),
    ("r", "ɹ"),
    ("x", "k"),
    ("ç", "k"),
    ("ɬ", "l"),
    ("ɾ", "T"),
    ("ʔ", "t"),
];

const AMERICAN: Table = &[("ɜːɹ", "ɜɹ"), ("ɜː", "ɜɹ"), ("ɪə", "iə"), ("ː", "")];
const BRITISH: Table = &[("eə", "ɛː"), ("iə", "ɪə")];

const ENGLISH_VOWELS: &str = "AIOQWYaeiouæɑɒɔəɛɜɪʊʌᵻ";

/// The languages that both Kokoro and the bundled eSpeak have.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::engines) enum Reading {
    American,
    British,
    Spanish,
    French,
}

impl Reading {
    /// Every voice reads English unless another language is asked for, as in Pipecat. A voice of
    /// another language then has its accent. The names of the British voices start with `b`.
    pub(in crate::engines) fn of(voice: &str, wanted: Option<&Language>) -> Option<Self> {
        match wanted.map_or(("en", "en"), |wanted| (wanted.code(), wanted.tag())) {
            (_, "en-us") => Some(Self::American),
            (_, "en-gb") => Some(Self::British),
            ("en", _) if voice.starts_with('b') => Some(Self::British),
            ("en", _) => Some(Self::American),
            ("es", _) => Some(Self::Spanish),
            ("fr", _) => Some(Self::French),
            _ => None,
        }
    }

    pub(super) fn language(self) -> Language {
        Language::new(match self {
            Self::American => "en-us",
            Self::British => "en",
            Self::Spanish => "es",
            Self::French => "fr",
        })
    }

    pub(super) fn symbols(self, ipa: &str) -> String {
        match self {
            Self::American => with_syllabic_l(&replaced(ipa, &[ANY_LANGUAGE, ENGLISH, AMERICAN])),
            Self::British => with_syllabic_l(&replaced(ipa, &[ANY_LANGUAGE, ENGLISH, BRITISH])),
            Self::Spanish | Self::French => replaced(ipa, &[ANY_LANGUAGE]),
        }
    }
}

/// Replaces the longest match at each place.
fn replaced(mut ipa: &str, tables: &[Table]) -> String {
    let mut symbols = String::new();
    while let Some(first) = ipa.chars().next() {
        let fitting = tables.iter().copied().flatten().filter(|(old, _)| ipa.starts_with(old));
        let unchanged = &ipa[..first.len_utf8()];
        let (old, new) =
            fitting.copied().max_by_key(|(old, _)| old.len()).unwrap_or((unchanged, unchanged));
        symbols.push_str(new);
        ipa = &ipa[old.len()..];
    }
    symbols
}

/// The "l" of "table" is a syllable, and that of "alone" is not. eSpeak writes both as `əl`.
fn with_syllabic_l(symbols: &str) -> String {
    let is_vowel = |symbol| ENGLISH_VOWELS.contains(symbol);
    let marked = symbols.char_indices().map(|(index, symbol)| {
        let is_syllabic = symbols[index..].strip_prefix("əl").is_some_and(|rest| {
            !rest.trim_start_matches(['ˈ', 'ˌ']).starts_with(is_vowel)
                && !symbols[..index].ends_with(|before| is_vowel(before) || "ˈˌ".contains(before))
        });
        if is_syllabic { 'ᵊ' } else { symbol }
    });
    marked.collect()
}

#[cfg(test)]
mod tests {
    use super::Reading::*;
    use super::*;

    #[test]
    fn each_reading_has_its_own_symbols() {
        for (reading, ipa, symbols) in [
            (American, "dʒˈɜːməni, tʃˈɔɪs!", "ʤˈɜɹməni, ʧˈYs!"),
            (American, "ɐlˈoʊn tˈeɪbəl wˈɔːɾɚ", "əlˈOn tˈAbᵊl wˈɔTəɹ"),
            (American, "bˈʌʔn\u{329} fˈoːɹ nˈaɪn hˈaʊs", "bˈʌtn fˈɔɹ nˈIn hˈWs"),
            (British, "ðˈeə ɡˈəʊ bˈɜːd hˈiə", "ðˈɛː ɡˈQ bˈɜːd hˈɪə"),
            (Spanish, "ˈotʃo pˈeɾo xˈamon", "ˈoʧo pˈeɾo xˈamon"),
            (French, "bɔ\u{303}ʒˈuʁ", "bɔ\u{303}ʒˈuʁ"),
        ] {
            assert_eq!(reading.symbols(ipa), symbols);
        }
    }

    #[test]
    fn a_voice_reads_english_unless_another_language_is_asked_for() {
        for (voice, language, reading) in [
            ("af_heart", None, Some(American)),
            ("bm_george", None, Some(British)),
            ("bm_george", Some("en"), Some(British)),
            ("bm_george", Some("en_US"), Some(American)),
            ("af_heart", Some("en-GB"), Some(British)),
            ("ef_dora", None, Some(American)),
            ("ef_dora", Some("es-MX"), Some(Spanish)),
            ("zf_xiaobei", Some("zh"), None),
        ] {
            assert_eq!(Reading::of(voice, language.map(Language::new).as_ref()), reading);
        }
    }
}
