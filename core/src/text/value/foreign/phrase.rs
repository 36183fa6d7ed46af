//! Finds a vocabulary's phrases among lexemes.

use crate::text::lexeme::Lexeme;

/// The count of words in the first of `phrases`, parted by `|`, that `words` go on with.
pub(super) fn leading(words: &[Lexeme], phrases: &str) -> Option<usize> {
    phrases.split('|').find_map(|phrase| {
        let mut wanted = phrase.split(' ').enumerate();
        wanted.all(|(at, wanted)| word(words, at) == wanted).then(|| phrase.split(' ').count())
    })
}

/// The word at `index`, if at most an apostrophe parts it from the one before: "d'euros".
pub(super) fn word<'a>(words: &'a [Lexeme], index: usize) -> &'a str {
    let is_joined = |word: &&Lexeme| word.is_close() || matches!(word.gap, "'" | "’");
    words.get(index).filter(is_joined).map_or("", |word| &word.folded)
}
