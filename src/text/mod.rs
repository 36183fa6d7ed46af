//! Text as it is typed, spoken and heard.
//!
//! `lexeme` cuts text into words and digits, `value` reads those as numbers, times and amounts,
//! and the other modules compare, write or speak the result.

mod canonical;
mod cardinal;
mod compare;
mod lexeme;
mod pattern;
mod plain;
mod speakable;
mod value;

pub(crate) use canonical::canonical;
pub(crate) use compare::{
    contains_spoken, contains_verbatim, mentions, near_miss, word_error_rate,
};
pub(crate) use pattern::Pattern;
pub(crate) use plain::{count_words, has_words, printable, read_file};
pub(crate) use speakable::speakable;

#[cfg(test)]
mod tests;
