//! The units that follow a number: "800 mg", "five milligrams per kilo", "60 km/h".

use crate::text::lexeme::is_among;
use crate::text::unit;
use crate::text::value::{Token, Value};

const PER: &str = "per a an por al pro par";

/// For each token, the usual name of the unit that it is, or "per" between two.
pub(super) fn units(text: &str, tokens: &[Token]) -> Vec<Option<&'static str>> {
    let unit_at = |index: usize| {
        let token = tokens.get(index)?;
        let (word, next) = (token.word(), tokens.get(index + 1));
        let source = &text[token.span.clone()];
        // A capital is a letter of a code, as in "5G". "In" may be no unit at all.
        let is_letter =
            source.len() == 1 && !source.contains(|c: char| c.is_lowercase() || "LVW".contains(c));
        let is_preposition = word == Some("in") && next.is_some_and(Token::is_close);
        // "Per second" reads as an ordinal.
        let word = word.or(source.eq_ignore_ascii_case("second").then_some("second"))?;
        unit::named(word).filter(|_| !is_letter && !is_preposition)
    };
    // A check may name a unit alone.
    if let [only] = tokens {
        return vec![unit_at(0).filter(|_| only.span.len() > 1 && only.word() != Some("in"))];
    }
    let mut is_in_quantity = false;
    let names = tokens.iter().enumerate().map(|(index, token)| {
        let is_per = || token.word().is_some_and(|word| is_among(word, PER));
        let name = match is_in_quantity && (token.is_close() || token.gap == "/") {
            true if is_per() => unit_at(index + 1).map(|_| "per"),
            true => unit_at(index),
            false => None,
        };
        is_in_quantity =
            name.is_some() || matches!(token.value, Value::Number(_) | Value::Money(..));
        name
    });
    names.collect()
}
