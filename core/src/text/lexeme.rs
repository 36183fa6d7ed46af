//! Cuts text into words, runs of digits and the symbols that are read aloud.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const SPOKEN_SYMBOLS: &str = "$€£¥₹¢%&@+°";

/// A word, a run of digits or a symbol.
#[derive(Debug)]
pub(super) struct Lexeme<'a> {
    /// In lower case, without accents; `a.m` is `am`.
    pub folded: String,
    pub span: Range<usize>,
    /// The spacing and punctuation since the lexeme before.
    pub gap: &'a str,
}

impl Lexeme<'_> {
    pub fn is_digits(&self) -> bool {
        self.folded.bytes().all(|byte| byte.is_ascii_digit())
    }

    /// Whether only spacing or a hyphen parts it from the lexeme before.
    pub fn is_close(&self) -> bool {
        is_close(self.gap)
    }
}

/// Whether a gap is only spacing or a hyphen.
pub(super) fn is_close(gap: &str) -> bool {
    gap.trim().is_empty() || gap.strip_prefix(is_hyphen) == Some("")
}

/// Whether `word` is in `list`, whose words are parted by spaces.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| !word.is_empty() && known == word)
}

/// The word at `index`, if no punctuation parts it from the one before; else an empty string.
pub(super) fn close_word<'a>(words: &'a [Lexeme], index: usize) -> &'a str {
    words.get(index).filter(|word| word.is_close()).map_or("", |word| &word.folded)
}

pub(super) fn is_hyphen(character: char) -> bool {
    matches!(character, '-' | '\u{2010}' | '\u{2011}' | '\u{2212}')
}

pub(super) fn lexemes(text: &str) -> Vec<Lexeme<'_>> {
    let mut found = Vec::new();
    let mut end = 0;
    while let Some(gap) = text[end..].find(|c| is_digit(c) || is_letter(c) || stands_alone(c)) {
        let start = end + gap;
        let span = start..start + lexeme_length(&text[start..]);
        let mut folded = fold(&text[span.clone()]);
        folded.retain(|character| !matches!(character, '.' | '\'' | '’'));
        if folded.is_empty() {
            folded = text[span.clone()].to_owned();
        }
        found.push(Lexeme { folded, span: span.clone(), gap: &text[end..start] });
        end = span.end;
    }
    found
}

/// Lower case without accents.
pub(super) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Going through upper case folds ß to ss and a final sigma to a plain one.
    unaccented(text).chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// `text` without accents. Marks that tell letters apart, as in kana or Devanagari, stay.
pub(super) fn unaccented(text: &str) -> String {
    let is_accent = |mark: char| matches!(mark, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{652}');
    text.nfkd().filter(|&character| !is_accent(character)).collect()
}

/// The length in bytes of the lexeme that `text` starts with.
fn lexeme_length(text: &str) -> usize {
    let run = |from: usize, belongs: fn(char) -> bool| {
        text[from..].find(|c| !belongs(c)).map_or(text.len(), |length| from + length)
    };
    let first = text.chars().next().unwrap_or_default();
    if is_digit(first) {
        return run(0, is_digit);
    }
    if stands_alone(first) {
        return run(first.len_utf8(), is_combining_mark);
    }
    let mut end = run(0, |c| is_letter(c) || is_combining_mark(c));
    if end == 1 {
        // Initials, as in U.S.A.
        while text[end..].starts_with('.') && run(end + 1, is_letter) == end + 2 {
            end += 2;
        }
    }
    // An apostrophe parts words ("Berlin's"), except that "can't" must not hold "can".
    if let Some(rest) = text[end..].strip_prefix(['\'', '’']) {
        let start = text.len() - rest.len();
        let ending = &text[start..run(start, is_letter)];
        if ending.eq_ignore_ascii_case("t") || ending.eq_ignore_ascii_case("clock") {
            end = start + ending.len();
        }
    }
    end
}

fn is_digit(character: char) -> bool {
    matches!(character, '0'..='9' | '０'..='９')
}

fn is_letter(character: char) -> bool {
    character.is_alphanumeric() && !is_digit(character) && !stands_alone(character)
}

/// Symbols, and the characters of scripts in which a word's end is not written.
fn stands_alone(character: char) -> bool {
    let is_unspaced = matches!(
        character,
        '\u{e00}'..='\u{fff}'         // Thai, Lao, Tibetan
        | '\u{1000}'..='\u{109f}'     // Myanmar
        | '\u{1780}'..='\u{17ff}'     // Khmer
        | '\u{3005}'..='\u{9fff}'     // kana, Han
        | '\u{ac00}'..='\u{d7af}'     // Hangul, whose particles join the word
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{323af}'
    );
    (is_unspaced && character.is_alphanumeric()) || SPOKEN_SYMBOLS.contains(character)
}
