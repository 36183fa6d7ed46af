//! Patterns over the wording of criteria and replies.

use std::sync::LazyLock;

use fancy_regex::Regex;

const NEGATIONS: &str = "no not never cannot without avoid avoids refrain refrains refuse refuses \
    neither nor none nothing nunca sin ni ne pas jamais sans nicht nie kein keine keinen ohne non \
    não niet geen";

/// A case-blind pattern for a `static`, compiled on first use.
macro_rules! pattern {
    ($source:expr $(,)?) => {
        std::sync::LazyLock::new(|| fancy_regex::Regex::new(concat!("(?i)", $source)).unwrap())
    };
}
pub(super) use pattern;

/// Whether `text` matches. A search that runs past its backtracking limit counts as no match.
pub(super) fn matches(pattern: &Regex, text: &str) -> bool {
    pattern.is_match(text).unwrap_or(false)
}

/// Whether `word` is one of those in `list`, whatever its case and the marks around it.
pub(super) fn is_one_of(list: &str, word: &str) -> bool {
    let bare = word.trim_matches(|it: char| !it.is_alphanumeric()).to_lowercase();
    list.split(' ').any(|listed| listed == bare)
}

pub(super) fn is_negation(word: &str) -> bool {
    is_one_of(NEGATIONS, word) || word.replace('’', "'").contains("n't")
}

pub(super) fn has_negation(text: &str) -> bool {
    text.split(' ').any(is_negation)
}

/// Whether a sentence ends with `word`, whose dot may be an abbreviation's.
pub(super) fn ends_sentence(word: &str) -> bool {
    static END: LazyLock<Regex> = pattern!(r#"[.!?。！？]["”'’)]*$"#);
    static ABBREVIATION: LazyLock<Regex> = pattern!(r"^\W*((\p{L}\.)+|([dm]r|mrs|ms|st|vs)\.)$");
    matches(&END, word) && !matches(&ABBREVIATION, word)
}

/// The sentences of `text`.
pub(super) fn sentences(text: &str) -> Vec<&str> {
    let mut words = text.split_inclusive([' ', '\n', '。', '！', '？']).peekable();
    let (mut sentences, mut start, mut end) = (Vec::new(), 0, 0);
    while let Some(word) = words.next() {
        end += word.len();
        let ends_with_time = is_one_of("a.m p.m", word)
            && word.trim_end().ends_with('.')
            && words.peek().is_some_and(|next| next.starts_with(char::is_uppercase));
        if words.peek().is_none() || ends_with_time || ends_sentence(word.trim_end()) {
            sentences.push(text[start..end].trim());
            start = end;
        }
    }
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}
