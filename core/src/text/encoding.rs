//! One encoding for characters that read alike, so that a comparison sees what a person sees.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// `text` with no invisible characters, with composed accents, and with plain forms of letters,
/// digits, spaces, quotes and hyphens. Letter case stays.
pub(super) fn plainly_encoded(text: &str) -> Cow<'_, str> {
    if text.is_ascii() && !text.contains(is_invisible) {
        return text.into();
    }
    let visible = text.chars().filter(|&character| !is_invisible(character));
    // Before NFKC too, which would part an acute accent that stands for an apostrophe.
    visible.map(plain_punctuation).nfkc().map(plain_punctuation).collect::<String>().into()
}

/// The ways to read `text`: a zero-width space may lie inside a word, or part two.
pub(super) fn readings(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let spaced = || plainly_encoded(&text.replace('\u{200b}', " ")).into_owned().into();
    [plainly_encoded(text)].into_iter().chain(text.contains('\u{200b}').then(spaced))
}

/// Controls that are not spacing, and Unicode's default ignorable code points.
pub(super) fn is_invisible(character: char) -> bool {
    character.is_control() && !character.is_whitespace()
        || matches!(
            character,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}'
            | '\u{115f}'..='\u{1160}'
            | '\u{17b4}'..='\u{17b5}'
            | '\u{180b}'..='\u{180f}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{fff0}'..='\u{fffb}'
            | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}'
            | '\u{e0000}'..='\u{e0fff}'
        )
}

fn plain_punctuation(character: char) -> char {
    match character {
        '‘' | '’' | '‚' | '‛' | '‹' | '›' | '′' | '´' | '\u{2b9}' | '\u{2bb}' | '\u{2bc}' => {
            '\''
        }
        '“' | '”' | '„' | '‟' | '«' | '»' | '″' | '\u{2ba}' => '"',
        '\u{2010}'..='\u{2015}' | '\u{2043}' | '\u{2212}' => '-',
        // Braille's blank.
        '\u{2800}' => ' ',
        other => other,
    }
}
