//! Patterns over the wording of criteria and replies.

use fancy_regex::Regex;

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

/// Whether `text` opens with `pattern`, and what follows.
pub(super) fn strip<'a>(pattern: &Regex, text: &'a str) -> (bool, &'a str) {
    match pattern.find(text) {
        Ok(Some(found)) => (true, &text[found.end()..]),
        _ => (false, text),
    }
}
