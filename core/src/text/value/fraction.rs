//! Halves and quarters: "two and a half", "1 1/2", "point five mg", "half a tablet".

use super::number::{self, Number};
use crate::text::lexeme::{Lexeme, close_word};
use crate::text::{cardinal, unit};

/// A number with a fraction, whose parts must not pass for numbers of their own.
pub(super) fn read(words: &[Lexeme]) -> Option<(Number, usize)> {
    if let Some(fraction) = slashed(words) {
        return Some((Number::decimal("0", fraction), 2));
    }
    if words[0].folded == "point" {
        // With no unit, it may be "at that point five people left".
        let (fraction, length) = number::spoken_fraction(&words[1..]);
        return (length > 0 && unit::is_surely_named(close_word(words, length + 1)))
            .then(|| (Number::decimal("0", &fraction), length + 1));
    }
    let (whole, length) = number::read(words)?;
    let rest = &words[length..];
    let (fraction, taken) = match [0, 1, 2].map(|index| close_word(rest, index)) {
        ["and", "a" | "one", "half"] => ("5", 3),
        ["and", "a" | "one", "quarter"] => ("25", 3),
        ["and", "three", "quarters"] => ("75", 3),
        _ => (slashed(rest).filter(|_| rest[0].is_close())?, 2),
    };
    Some(scaled(Number::decimal(whole.digits()?, fraction), words, length + taken))
}

/// "Half a milligram", "half a million".
pub(super) fn half_of(words: &[Lexeme]) -> Option<(Number, usize)> {
    let is_half = words[0].folded == "half" && matches!(close_word(words, 1), "a" | "an");
    is_half.then(|| scaled(Number::decimal("0", "5"), words, 2))
}

fn scaled(mut number: Number, words: &[Lexeme], length: usize) -> (Number, usize) {
    let scale = cardinal::word_value(close_word(words, length)).filter(|&scale| scale >= 100);
    scale.inspect(|&scale| number.scale_up(scale));
    (number, length + usize::from(scale.is_some()))
}

/// The decimals of 1/2, 1/4 or 3/4, outside a date.
fn slashed(words: &[Lexeme]) -> Option<&'static str> {
    let [above, below, rest @ ..] = words else { return None };
    let goes_on = rest.first().is_some_and(|next| next.gap == "/");
    if below.gap != "/" || above.gap == "/" || goes_on {
        return None;
    }
    match (above.folded.as_str(), below.folded.as_str()) {
        ("1", "2") => Some("5"),
        ("1", "4") => Some("25"),
        ("3", "4") => Some("75"),
        _ => None,
    }
}
