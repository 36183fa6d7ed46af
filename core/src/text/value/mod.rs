//! Reads lexemes as what they mean: numbers, amounts of money and times of day.
//!
//! Each reader looks at the start of a slice and returns a value with the count of lexemes it took.

mod money;
mod number;
mod time;

use std::ops::Range;

pub(super) use money::Currency;
pub(super) use number::Number;
pub(super) use time::{Reading, Time};

use super::cardinal;
use super::lexeme::{Lexeme, is_hyphen, lexemes};

pub(super) const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Value {
    Word(String),
    Number(Number),
    Ordinal(u64),
    /// The number after a month's name, which is said as an ordinal however it is written.
    Day(u64),
    Money(Number, &'static Currency),
    Time(Time),
}

#[derive(Debug)]
pub(super) struct Token<'a> {
    pub value: Value,
    pub span: Range<usize>,
    /// The spacing and punctuation since the token before.
    pub gap: &'a str,
}

impl Token<'_> {
    pub fn word(&self) -> Option<&str> {
        match &self.value {
            Value::Word(word) => Some(word),
            _ => None,
        }
    }

    /// The digits, if the token could be a piece of a longer string of digits.
    pub fn digits(&self) -> Option<&str> {
        match &self.value {
            Value::Number(number) => number.digits(),
            _ => None,
        }
    }

    /// Whether the gap before it is of the kind found inside a phone number or a spelled code.
    pub fn may_continue(&self) -> bool {
        self.gap == "."
            || self.gap.chars().all(|c| c.is_whitespace() || is_hyphen(c) || ",()–".contains(c))
    }
}

pub(super) fn tokens(text: &str, reading: Reading) -> Vec<Token<'_>> {
    let lexemes = lexemes(text);
    let mut tokens: Vec<Token> = Vec::with_capacity(lexemes.len());
    let mut rest = lexemes.as_slice();
    while let Some(first) = rest.first() {
        let previous = tokens.last();
        let (mut start, mut gap) = (first.span.start, first.gap);
        let (mut value, length) =
            read(rest, previous, reading).unwrap_or_else(|| (Value::Word(first.folded.clone()), 1));
        if let Some(shorter) = take_prefix(&mut value, first, previous) {
            start -= gap.len() - shorter.len();
            gap = shorter;
        }
        tokens.push(Token { value, span: start..rest[length - 1].span.end, gap });
        rest = &rest[length..];
    }
    tokens
}

fn read(words: &[Lexeme], previous: Option<&Token>, reading: Reading) -> Option<(Value, usize)> {
    let after_number = previous.is_some_and(|token| token.digits().is_some());
    let previous_word = previous.and_then(Token::word).filter(|_| words[0].is_close());
    if let Some(negative) = negative(words).filter(|_| !after_number) {
        return Some(negative);
    }
    if let Some(money) = amount(words) {
        return Some(money);
    }
    if let Some((time, length)) = time::read(words, previous_word, reading) {
        return Some((Value::Time(time), length));
    }
    let (value, length) = ordinal(words).or_else(|| {
        let (number, length) = number::read_in_string(words, after_number)?;
        Some((Value::Number(number), length))
    })?;
    let day = match &value {
        Value::Ordinal(day) => Some(*day),
        Value::Number(number) => number.integer(),
        _ => None,
    };
    let after_month = previous_word.is_some_and(|word| MONTHS.contains(&word));
    let day = day.filter(|day| after_month && (1..=31).contains(day));
    Some((day.map_or(value, Value::Day), length))
}

fn amount(words: &[Lexeme]) -> Option<(Value, usize)> {
    money::read(words).map(|(amount, currency, length)| (Value::Money(amount, currency), length))
}

/// "minus five", "negative ten dollars".
fn negative(words: &[Lexeme]) -> Option<(Value, usize)> {
    if !matches!(words[0].folded.as_str(), "minus" | "negative") || !words.get(1)?.is_close() {
        return None;
    }
    let plain =
        || number::read(&words[1..]).map(|(number, length)| (Value::Number(number), length));
    let (mut value, length) = amount(&words[1..]).or_else(plain)?;
    if let Value::Number(number) | Value::Money(number, _) = &mut value {
        number.is_negative = true;
    }
    Some((value, length + 1))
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

/// "21st", "twenty-first".
fn ordinal(words: &[Lexeme]) -> Option<(Value, usize)> {
    if words[0].is_digits() {
        let suffix = words.get(1).filter(|suffix| suffix.gap.is_empty())?;
        let is_ordinal = matches!(suffix.folded.as_str(), "st" | "nd" | "rd" | "th");
        return Some((Value::Ordinal(words[0].folded.parse().ok().filter(|_| is_ordinal)?), 2));
    }
    let spelled = cardinal::read(words).filter(|spelled| spelled.is_ordinal)?;
    Some((Value::Ordinal(spelled.value), spelled.length))
}
