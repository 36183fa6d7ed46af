//! Spells a misheard word as the criterion does, where the two sound the same.

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

use espeak_ng::EspeakNg;

use crate::engines::worker::SPEECH;
use crate::engines::{EngineError, Engines};
use crate::models::{ESPEAK_DATA, catalogue};

/// The most words that one word is misheard as.
const MOST_PIECES: usize = 3;
/// Longer than any word that is worth pronouncing.
const MOST_LETTERS: usize = 40;

/// Says how words sound.
pub(super) trait Pronouncer: Send + Sync {
    /// Each of `words` in IPA.
    fn pronounce(&self, words: Vec<String>) -> Result<Vec<String>, EngineError>;
}

/// eSpeak's American English.
pub(super) struct Espeak {
    data: Result<PathBuf, EngineError>,
}

impl Espeak {
    pub(super) fn new(engines: &Engines) -> Self {
        let options = engines.options();
        let missing = |_| {
            let pull = options.models_command(&format!("pull {ESPEAK_DATA}"));
            EngineError::Unavailable(format!(
                "the judge needs {ESPEAK_DATA} for a transcript; run `{pull}`"
            ))
        };
        let data = options.store().and_then(|store| {
            Ok(store.locate(catalogue().known(ESPEAK_DATA)).map_err(missing)?.folder)
        });
        Self { data }
    }
}

impl Pronouncer for Espeak {
    fn pronounce(&self, words: Vec<String>) -> Result<Vec<String>, EngineError> {
        let data = self.data.clone()?;
        SPEECH.run(move || {
            let failed = |error| EngineError::Failed(format!("eSpeak failed: {error}"));
            let espeak = EspeakNg::with_data_dir("en-us", &data).map_err(failed)?;
            // eSpeak reads its dictionary for each text, so all the words go in one.
            let sounds = espeak.text_to_phonemes_phonemizer(&words.join(", ")).map_err(failed)?;
            let sounds: Vec<String> = sounds.split(',').map(Into::into).collect();
            match sounds.len() == words.len() {
                true => Ok(sounds),
                false => words
                    .iter()
                    .map(|word| espeak.text_to_phonemes_phonemizer(word).map_err(failed))
                    .collect(),
            }
        })
    }
}

/// `heard`, with the criterion's spelling for each name or long word of it that may have been
/// misspelt; and with that spelling only where the two sound exactly alike.
pub(super) fn respelled(
    heard: &str,
    criterion: &str,
    pronouncer: &dyn Pronouncer,
) -> Result<[String; 2], EngineError> {
    let spans = word_spans(heard);
    let lowercase = |text: &str, spans: &[Range<usize>]| -> Vec<String> {
        spans.iter().map(|span| text[span.clone()].to_lowercase()).collect()
    };
    let words = lowercase(heard, &spans);
    let criterion_spans = word_spans(criterion);
    let known: HashSet<String> = lowercase(criterion, &criterion_spans).into_iter().collect();
    let wanted: Vec<&str> = criterion_spans
        .iter()
        .map(|span| (span.start, &criterion[span.clone()]))
        .filter(|(start, word)| {
            let is_name = *start > 0 && word.starts_with(char::is_uppercase);
            word.len() >= if is_name { 3 } else { 6 }
                && *word != "whether"
                && !words.contains(&word.to_lowercase())
        })
        .map(|(_, word)| word)
        .collect();
    if wanted.is_empty() || words.is_empty() {
        return Ok([heard.into(), heard.into()]);
    }

    let all = wanted.iter().map(|word| word.to_lowercase()).chain(words.iter().cloned()).collect();
    let sounds: Vec<Pronunciation> =
        pronouncer.pronounce(all)?.iter().map(|ipa| Pronunciation::of(ipa)).collect();
    let (wanted_sounds, heard_sounds) = sounds.split_at(wanted.len());
    let (mut near, mut exact, mut copied, mut next) = (String::new(), String::new(), 0, 0);
    while next < words.len() {
        let runs = (next + 1..=words.len().min(next + MOST_PIECES)).map(|end| next..end);
        let best = runs
            .filter(|run| !words[run.clone()].iter().all(|word| known.contains(word)))
            .flat_map(|run| wanted.iter().zip(wanted_sounds).map(move |word| (run.clone(), word)))
            .filter_map(|(run, (word, sound))| {
                let written = &heard[spans[run.start].start..spans[run.end - 1].end];
                let distance = sound.distance(&heard_sounds[run.clone()])?;
                is_misspelling(written, word).then_some((distance, run.end, word))
            })
            .min();
        match best {
            Some((distance, end, word)) => {
                let written = spans[next].start..spans[end - 1].end;
                let before = &heard[copied..written.start];
                near.extend([before, word]);
                exact.extend([before, if distance == 0 { word } else { &heard[written.clone()] }]);
                (copied, next) = (written.end, end);
            }
            None => next += 1,
        }
    }
    Ok([near, exact].map(|text| text + &heard[copied..]))
}

/// `heard`, with "for" as 4 and its like, where the criterion has that number in that place.
///
/// Both texts are in the form that `text::canonical` writes.
pub(super) fn with_numbers_restored(heard: &str, criterion: &str) -> String {
    const HOMOPHONES: [(&str, &str); 5] =
        [("to", "2"), ("too", "2"), ("for", "4"), ("fore", "4"), ("ate", "8")];
    let bare = |word: &str| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let wanted: Vec<String> = criterion.split(' ').map(bare).collect();
    let words: Vec<String> = heard.split(' ').map(bare).collect();
    let is_wanted =
        |first: &str, second: &str| wanted.windows(2).any(|pair| pair == [first, second]);
    let restore = |(index, written): (usize, &str)| {
        let before = index.checked_sub(1).map_or("", |index| &words[index]);
        let after = words.get(index + 1).map_or("", String::as_str);
        let fits = |number: &str| {
            let follows = ["for", "at", "of"].contains(&before) && is_wanted(before, number);
            (follows || is_wanted(number, after)) && !words.iter().any(|word| word == number)
        };
        match HOMOPHONES.iter().find(|(word, number)| *word == words[index] && fits(number)) {
            Some((word, number)) => written.to_lowercase().replace(word, number),
            None => written.into(),
        }
    };
    heard.split(' ').enumerate().map(restore).collect::<Vec<_>>().join(" ")
}

/// Whether `written` could be `word` misspelt. Another form of the word is not, nor is its opposite,
/// nor words on both sides of the end of a phrase.
fn is_misspelling(written: &str, word: &str) -> bool {
    let (written, word) = (written.to_lowercase(), word.to_lowercase());
    let stem = word.trim_end_matches(['s', 'd']).trim_end_matches('e');
    !written.contains(stem)
        && !word.contains(&written)
        && !written.contains([',', '.', '?', '!', ';'])
}

fn word_spans(text: &str) -> Vec<Range<usize>> {
    text.split(|letter: char| !letter.is_alphabetic() && letter != '\'')
        .map(|word| word.trim_matches('\''))
        .filter(|word| (1..=MOST_LETTERS).contains(&word.len()))
        .map(|word| {
            let start = word.as_ptr() as usize - text.as_ptr() as usize;
            start..start + word.len()
        })
        .collect()
}

/// A pronunciation, with the differences that a listener misses taken out.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Pronunciation(Vec<char>);

impl Pronunciation {
    fn of(ipa: &str) -> Self {
        let plain = |symbol| match symbol {
            'ə' | 'ɐ' | 'ʌ' | 'ᵻ' => "ə",
            'ɚ' | 'ɜ' => "ər",
            'ɹ' | 'r' => "r",
            'ɑ' | 'ɒ' | 'ɔ' | 'a' => "a",
            'æ' => "æ",
            'ɛ' | 'e' => "e",
            'ɪ' | 'i' | 'j' => "i",
            'ʊ' | 'u' | 'w' => "u",
            'o' => "o",
            'ɾ' | 'ʔ' => "t",
            'z' => "s",
            'ŋ' => "n",
            _ => "",
        };
        let mut symbols = Vec::new();
        for symbol in
            ipa.chars().filter(|symbol| symbol.is_alphabetic() && !"ˈˌː".contains(*symbol))
        {
            match plain(symbol) {
                "" => symbols.push(symbol),
                plain => symbols.extend(plain.chars()),
            }
        }
        symbols.dedup();
        Self(symbols)
    }

    /// How far the words that were `heard` are, if they are near enough to be this word: the same
    /// consonants, and vowels that differ less the shorter it is, so that Tim is not Tom.
    fn distance(&self, heard: &[Self]) -> Option<usize> {
        let mut symbols: Vec<char> = heard.iter().flat_map(|word| word.0.clone()).collect();
        symbols.dedup();
        let consonants = |symbols: &[char]| -> Vec<char> {
            symbols.iter().copied().filter(|symbol| !"əaæeiuo".contains(*symbol)).collect()
        };
        let length = self.0.len();
        // A long word that falls into pieces is one that the listener did not know.
        let is_in_pieces =
            heard.len() > 1 && heard.iter().all(|piece| piece.0.len() * 4 < length * 3);
        let is_broken = is_in_pieces && length >= 8 && symbols.starts_with(&self.0[..2]);
        let most = match consonants(&self.0) == consonants(&symbols) {
            _ if is_broken => length / 3,
            true => length.checked_sub(1)? / 4,
            false => return None,
        };
        Some(strsim::generic_levenshtein(&self.0, &symbols)).filter(|distance| *distance <= most)
    }
}
