//! Numbers in digits or words: "1,200.5", "two point five million", "twenty twenty-four".

use std::fmt;

use crate::text::cardinal;
use crate::text::lexeme::{Lexeme, close_word};

/// A decimal number of any length.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::text) struct Number {
    pub is_negative: bool,
    /// Leading zeros are kept: the code 0245 is not 245.
    pub whole: String,
    /// As written, with any trailing zeros.
    pub fraction: String,
}

impl Number {
    pub fn decimal(whole: impl ToString, fraction: &str) -> Self {
        Self { is_negative: false, whole: whole.to_string(), fraction: fraction.to_owned() }
    }

    /// The digits, if the number has neither sign nor fraction.
    pub fn digits(&self) -> Option<&str> {
        (!self.is_negative && self.fraction.is_empty()).then_some(&self.whole)
    }

    pub fn integer(&self) -> Option<u64> {
        self.digits()?.parse().ok()
    }

    /// The fraction in hundredths, if it has no finer part.
    pub fn hundredths(&self) -> Option<u64> {
        let fraction = self.fraction.trim_end_matches('0');
        format!("{fraction:0<2}").parse().ok().filter(|_| fraction.len() <= 2)
    }

    pub(super) fn scale_up(&mut self, scale: u64) {
        let places = scale.ilog10() as usize;
        let padded = format!("{:0<places$}", self.fraction);
        let whole = format!("{}{}", self.whole, &padded[..places]);
        self.whole = format!("{:0>1}", whole.trim_start_matches('0'));
        self.fraction = padded[places..].to_owned();
    }
}

/// The shortest form: 5.50 is "5.5". But 5.000 stays, since in many languages it is five thousand.
impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negative { "-" } else { "" };
        let may_be_thousands =
            self.fraction.len() == 3 && self.whole.len() <= 3 && !self.whole.starts_with('0');
        match if may_be_thousands { &self.fraction } else { self.fraction.trim_end_matches('0') } {
            "" => write!(out, "{sign}{}", self.whole),
            fraction => write!(out, "{sign}{}.{fraction}", self.whole),
        }
    }
}

/// One quantity.
pub(super) fn read(words: &[Lexeme]) -> Option<(Number, usize)> {
    let (mut number, mut length) = if words.first()?.is_digits() {
        written(words)
    } else {
        let spelled = cardinal::read(words).filter(|spelled| !spelled.is_ordinal)?;
        (Number::decimal(spelled.value, ""), spelled.length)
    };
    if number.fraction.is_empty() && close_word(words, length) == "point" {
        let (fraction, taken) = spoken_fraction(&words[length + 1..]);
        length += if taken == 0 { 0 } else { taken + 1 };
        number.fraction = fraction;
    }
    // Whole numbers in words have taken their own scale.
    if words[0].is_digits() || !number.fraction.is_empty() {
        let scale = cardinal::word_value(close_word(words, length)).filter(|&scale| scale >= 100);
        if let Some(scale) = scale {
            number.scale_up(scale);
            length += 1;
        }
    }
    Some((number, length))
}

/// A quantity, or one of the ways in which people say part of a year, code or phone number.
pub(super) fn read_in_string(words: &[Lexeme], after_number: bool) -> Option<(Number, usize)> {
    let digits = |digits: String, length| Some((Number::decimal(digits, ""), length));
    let first = &words[0];
    let next_digit = spoken_digit(close_word(words, 1));
    match (first.folded.as_str(), next_digit) {
        ("double", Some(digit)) => return digits(digit.to_string().repeat(2), 2),
        ("triple", Some(digit)) => return digits(digit.to_string().repeat(3), 2),

        // The 800 of "eight hundred five five five" takes no digit from the next group.
        (head, None) if starts_phone_number(words) => {
            return digits(format!("{}00", spoken_digit(head)?), 2);
        }
        ("oh", Some(1..)) => return digits("0".to_owned(), 1),
        ("oh", _) if after_number && first.is_close() => return digits("0".to_owned(), 1),
        ("oh", Some(0)) if spoken_digit(close_word(words, 2)).is_some_and(|digit| digit > 0) => {
            return digits("0".to_owned(), 1);
        }
        _ => {}
    }
    // In 415.555.0123 the last dot is no decimal point either.
    if first.is_digits() && first.gap == "." && after_number {
        return digits(first.folded.clone(), 1);
    }
    let (number, length) = read(words)?;
    // A year or a room number said in pairs is one number: "twenty twenty-four" does not hold 24.
    let head = number.integer().filter(|head| (1..100).contains(head) && !first.is_digits());
    match (head, spoken_pair(&words[length..])) {
        (Some(head), Some((pair, taken))) if pair >= 10 || head >= 10 => {
            digits(format!("{head}{pair:02}"), length + taken)
        }
        _ => Some((number, length)),
    }
}

fn starts_phone_number(words: &[Lexeme]) -> bool {
    close_word(words, 1) == "hundred"
        && spoken_digit(&words[0].folded).is_some()
        && (2..5).all(|index| spoken_digit(close_word(words, index)).is_some())
}

/// Two digits said as one, right after another word: "thirty-six", "oh five".
pub(super) fn spoken_pair(words: &[Lexeme]) -> Option<(u64, usize)> {
    match close_word(words, 0) {
        "" => None,
        "oh" | "o" => Some((spoken_digit(close_word(words, 1)).filter(|&digit| digit > 0)?, 2)),
        _ => cardinal::read(words)
            .filter(|pair| !pair.is_ordinal && (10..100).contains(&pair.value))
            .map(|pair| (pair.value, pair.length)),
    }
}

fn spoken_digit(word: &str) -> Option<u64> {
    if word == "oh" { Some(0) } else { cardinal::word_value(word).filter(|&digit| digit < 10) }
}

/// What follows "point": "one four", "twenty-five", "14".
pub(super) fn spoken_fraction(words: &[Lexeme]) -> (String, usize) {
    if let Some(digits) = words.first().filter(|first| first.is_digits() && first.is_close()) {
        return (digits.folded.clone(), 1);
    }
    if let Some((pair @ 10.., length)) = spoken_pair(words) {
        return (pair.to_string(), length);
    }
    let digits = (0..).map_while(|index| spoken_digit(close_word(words, index)));
    let fraction: String = digits.map(|digit| digit.to_string()).collect();
    let length = fraction.len();
    (fraction, length)
}

/// Digits with their thousands separators and decimal mark.
fn written(words: &[Lexeme]) -> (Number, usize) {
    let group = |index: usize, mark: &str| {
        words
            .get(index)
            .filter(|word| word.gap == mark && word.is_digits())
            .map(|word| &word.folded)
    };
    let mut whole = words[0].folded.clone();
    let mut length = 1;
    if whole.len() <= 3 && !whole.starts_with('0') {
        while let Some(thousands) = group(length, ",").filter(|digits| digits.len() == 3) {
            whole.push_str(thousands);
            length += 1;
        }
    }
    // A mark that comes once is decimal, "3.5" or "3,5"; one that repeats parts a list.
    let fraction = |mark| group(length, mark).filter(|_| group(length + 1, mark).is_none());
    let decimal_comma = || fraction(",").filter(|digits| digits.len() <= 2 && words[0].gap != ",");
    match fraction(".").or_else(decimal_comma) {
        Some(fraction) => (Number::decimal(whole, fraction), length + 1),
        None => (Number::decimal(whole, ""), length),
    }
}
