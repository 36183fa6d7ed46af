//! Reads lexemes as what they mean: numbers, dates, amounts of money and times of day.
//!
//! Each reader looks at the start of a slice and returns a value with the count of lexemes it took.

mod date;
mod date_range;
mod english;
mod foreign;
mod fraction;
mod money;
mod number;
mod time;
mod token;

pub(super) use date::MONTHS;
pub(super) use money::Currency;
pub(super) use number::Number;
pub(super) use time::{Reading, Time};
pub(super) use token::{Token, Value};

use super::lexeme::{Lexeme, is_hyphen, lexemes};
use super::locale::Locale;
use super::vocabulary::Vocabulary;

/// How much one value takes in. A text is compared both ways, since a check may name a part of a
/// date as well as the whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Numbers, times and money, with other words as they stand.
    Simple,
    /// Also dates, units, streets, and digits across a pause.
    Compound,
}

/// One way to read a text.
#[derive(Debug, Clone, Copy)]
pub(super) struct Manner {
    pub reading: Reading,
    pub scope: Scope,
    pub locale: Locale,
}

/// The simple values of an English text.
pub(super) fn tokens(text: &str, reading: Reading) -> Vec<Token<'_>> {
    tokens_in(text, Manner { reading, scope: Scope::Simple, locale: Locale::default() })
}

pub(super) fn tokens_in(text: &str, manner: Manner) -> Vec<Token<'_>> {
    let lexemes = lexemes(text);
    let mut tokens: Vec<Token> = Vec::with_capacity(lexemes.len());
    let mut rest = lexemes.as_slice();
    while let Some(first) = rest.first() {
        let previous = tokens.last();
        let (mut start, mut gap) = (first.span.start, first.gap);
        let (mut value, length) = read(text, rest, &tokens, manner)
            .unwrap_or_else(|| (Value::Word(first.folded.clone()), 1));
        if let Some(shorter) = take_prefix(&mut value, first, previous) {
            start -= gap.len() - shorter.len();
            gap = shorter;
        }
        tokens.push(Token { value, span: start..rest[length - 1].span.end, gap });
        rest = &rest[length..];
    }
    if manner.scope == Scope::Compound {
        date_range::complete(&mut tokens, manner.locale.language);
    }
    tokens
}

fn read(text: &str, words: &[Lexeme], before: &[Token], manner: Manner) -> Option<(Value, usize)> {
    let Manner { reading, scope, locale } = manner;
    let number = |(number, length)| (Value::Number(number), length);
    if scope == Scope::Compound {
        let date =
            date::read(text, words, locale).map(|(date, length)| (Value::Date(date), length));
        if let Some(found) = date.or_else(|| fraction::half_of(words).map(number)) {
            return Some(found);
        }
    }
    // A text that is to be rewritten keeps its fractions as they are.
    if let Some(fraction) = fraction::read(words).filter(|_| reading != Reading::Likelier) {
        return Some(number(fraction));
    }
    match Vocabulary::of(locale.language) {
        Some(vocabulary) => foreign::read(words, before, vocabulary, reading),
        None => english::read(words, before.last(), reading),
    }
}

/// Moves the sign of "-5" or the point of ".5" from the gap into the value; returns the gap left.
fn take_prefix<'a>(
    value: &mut Value,
    first: &Lexeme<'a>,
    previous: Option<&Token>,
) -> Option<&'a str> {
    let (Value::Number(number) | Value::Money(number, _)) = value else { return None };
    let rest = first.gap.strip_suffix(|c| is_hyphen(c) || c == '.')?;
    let stands_free = rest.ends_with([' ', '(']) || (rest.is_empty() && previous.is_none());
    let is_written = !first.folded.starts_with(char::is_alphabetic);
    if !stands_free || !is_written || previous.is_some_and(|token| token.digits().is_some()) {
        return None;
    }
    if first.gap.ends_with('.') {
        *number = Number::decimal("0", number.digits()?);
    } else {
        number.is_negative = true;
    }
    Some(rest)
}
