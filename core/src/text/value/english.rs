//! Reads one value in English.

use super::date::MONTHS;
use super::time::{self, Reading};
use super::token::{Token, Value};
use super::{money, number};
use crate::text::cardinal;
use crate::text::lexeme::Lexeme;

pub(super) fn read(
    words: &[Lexeme],
    previous: Option<&Token>,
    reading: Reading,
) -> Option<(Value, usize)> {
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
