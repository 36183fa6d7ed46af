//! A value, and its place in the text.

use std::ops::Range;

use super::date::Date;
use super::money::Currency;
use super::number::Number;
use super::time::Time;
use crate::text::lexeme::{is_close, is_hyphen};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::text) enum Value {
    Word(String),
    Number(Number),
    Ordinal(u64),
    /// The number after a month's name, which is said as an ordinal however it is written.
    Day(u64),
    Date(Date),
    Money(Number, &'static Currency),
    Time(Time),
}

#[derive(Debug)]
pub(in crate::text) struct Token<'a> {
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

    /// Whether only spacing or a hyphen parts it from the token before.
    pub fn is_close(&self) -> bool {
        is_close(self.gap)
    }

    /// Whether the gap before it is of the kind found inside a phone number or a spelled code.
    pub fn may_continue(&self) -> bool {
        self.gap == "."
            || self.gap.chars().all(|c| c.is_whitespace() || is_hyphen(c) || ",()–".contains(c))
    }
}
