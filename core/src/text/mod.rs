//! Text as it is typed, spoken and heard.
//!
//! `lexeme` cuts text into words and digits, `value` reads those as numbers, dates, times and
//! amounts, `form` writes each one way, and the other modules compare, rewrite or speak the result.

mod address;
mod canonical;
mod cardinal;
mod codes;
mod compare;
mod demand;
mod encoding;
mod foreign_cardinal;
mod form;
mod lexeme;
mod locale;
mod markdown;
mod names;
mod pattern;
mod plain;
mod soundable;
mod speakable;
mod substring;
mod unit;
mod value;
mod vocabulary;
mod written;

pub use canonical::canonical;
pub use compare::{contains_spoken, digits_in, mentions, near_miss, word_error_rate};
pub use demand::is_plain_demand;
pub use locale::Locale;
pub use names::{long_words_in, names_in};
pub use pattern::Pattern;
pub use plain::{count_words, has_words, printable, read_file};
pub use speakable::{speakable, speakable_in_any_language};
pub use written::{contains_verbatim, mentions_written};

#[cfg(test)]
mod tests;
