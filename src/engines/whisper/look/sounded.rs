//! A text as its words, each with its place and its sounds.

use std::ops::Range;

use super::sounds::{Sound, sounds};
use crate::engines::EngineError;
use crate::engines::phonemes::Phonemes;
use crate::engines::speech::respelt;

/// A word, without the marks around it.
pub(super) struct Word {
    pub(super) place: Range<usize>,
    pub(super) sounds: Vec<Sound>,
}

pub(super) struct Sounded<'a> {
    pub(super) text: &'a str,
    pub(super) words: Vec<Word>,
}

/// With no `phonemes`, letters stand for sounds.
pub(super) fn each_of<'a>(
    texts: &[&'a str],
    phonemes: Option<&Phonemes>,
    language: &str,
) -> Result<Vec<Sounded<'a>>, EngineError> {
    let words = texts.iter().flat_map(|text| words_in(text));
    let symbols = match phonemes {
        Some(phonemes) => {
            phonemes.of_each(&Vec::from_iter(words.map(|it| reading(it, language))))?
        }
        None => words.map(str::to_lowercase).collect(),
    };
    let mut symbols = symbols.iter();
    let sounded = |&text: &&'a str| {
        let word = |(word, symbols): (&str, &String)| {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            Word { place: start..start + word.len(), sounds: sounds(symbols) }
        };
        Sounded { text, words: words_in(text).zip(&mut symbols).map(word).collect() }
    };
    Ok(texts.iter().map(sounded).collect())
}

fn reading(word: &str, language: &str) -> String {
    // By itself, eSpeak would read the English article as the letter.
    if (word, language) == ("a", "en") { "[[@]]".into() } else { respelt(word, language) }
}

/// In Thai, Lao, Japanese and Chinese, which have no spaces, each character is a word.
fn words_in(text: &str) -> impl Iterator<Item = &str> {
    let is_whole_word = |it: char| matches!(it, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}');
    let is_mark = |it: char| !it.is_alphanumeric() && !"$€£%".contains(it);
    let pieces = text
        .split(|it: char| it.is_whitespace() || it == '-')
        .flat_map(move |word| word.split_inclusive(is_whole_word));
    pieces.map(move |piece| piece.trim_matches(is_mark)).filter(|word| !word.is_empty())
}
