//! Text as it is typed, spoken and heard.
//!
//! `lexeme` cuts text into words and digits, `value` reads those as numbers, times and amounts,
//! and the other modules compare, write or speak the result.

mod canonical;
mod cardinal;
mod compare;
mod demand;
mod encoding;
mod lexeme;
mod locale;
mod pattern;
mod plain;
mod speakable;
mod substring;
mod value;
mod written;

pub use canonical::canonical;
pub use compare::{contains_spoken, mentions, near_miss, word_error_rate};
pub use demand::is_plain_demand;
pub use locale::Locale;
pub use pattern::Pattern;
pub use plain::{count_words, has_words, printable, read_file};
pub use speakable::speakable;
pub use written::{contains_verbatim, mentions_written};

#[cfg(test)]
mod tests;
