//! Whether written text holds a forbidden phrase, however its characters are encoded.

use super::compare::contains_verbatim;

/// The rule of `text_excludes` on the bot's own text.
pub fn mentions_written(text: &str, needle: &str) -> bool {
    contains_verbatim(text, needle)
}
