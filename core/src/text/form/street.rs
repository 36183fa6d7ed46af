//! The short forms in an English street address: "12 N Main St., Apt 4".

use crate::text::lexeme::is_among;
use crate::text::value::{Token, Value};

/// Kinds of street, and the short forms that the US Postal Service and others use.
const STREETS: [(&str, &str); 21] = [
    ("street", "st"),
    ("drive", "dr"),
    ("alley", "aly"),
    ("avenue", "ave av"),
    ("boulevard", "blvd"),
    ("circle", "cir"),
    ("court", "ct"),
    ("crescent", "cres"),
    ("expressway", "expy"),
    ("freeway", "fwy"),
    ("heights", "hts"),
    ("highway", "hwy"),
    ("lane", "ln"),
    ("parkway", "pkwy"),
    ("place", "pl"),
    ("plaza", "plz"),
    ("road", "rd"),
    ("square", "sq"),
    ("terrace", "ter terr"),
    ("trail", "trl"),
    ("turnpike", "tpke"),
];
const OTHERS: [(&str, &str); 9] = [
    ("apartment", "apt"),
    ("building", "bldg"),
    ("extension", "ext"),
    ("floor", "fl flr"),
    ("fort", "ft"),
    ("mount", "mt"),
    ("room", "rm"),
    ("route", "rte"),
    ("suite", "ste"),
];
const DIRECTIONS: [(&str, &str); 8] = [
    ("north", "n"),
    ("south", "s"),
    ("east", "e"),
    ("west", "w"),
    ("north east", "ne northeast"),
    ("north west", "nw northwest"),
    ("south east", "se southeast"),
    ("south west", "sw southwest"),
];
/// How many words a street's name may have.
const NAME_REACH: usize = 4;

/// The full word for the token at `index`, if it is a short form.
pub(super) fn in_full(text: &str, tokens: &[Token], index: usize) -> Option<&'static str> {
    let token = &tokens[index];
    let word = token.word()?;
    // A scan, or a state.
    if is_among(&text[token.span.clone()], "CT FL MT") {
        return None;
    }
    let is_by_street = || {
        let ahead = &tokens[index + 1..tokens.len().min(index + 2 + NAME_REACH)];
        let mut name = ahead.iter().skip(1).take_while(|next| next.is_close());
        let leads = name.any(is_street) && !token.gap.contains(['\'', '’']);
        leads || index > 0 && is_street(&tokens[index - 1])
    };
    let direction = || full(word, &DIRECTIONS).filter(|_| word.len() > 2 || is_by_street());
    full(word, &STREETS).or_else(|| full(word, &OTHERS)).or_else(direction)
}

/// The short form of a word that shares it with another, and which of the two is meant, where
/// that shows: "Main St." is a street and "in St. Louis" a saint.
pub(super) fn shared_form(
    text: &str,
    tokens: &[Token],
    index: usize,
) -> Option<(&'static str, Option<&'static str>)> {
    let word = tokens[index].word()?;
    let (short, [street, title]) = [("st", ["street", "saint"]), ("dr", ["drive", "doctor"])]
        .into_iter()
        .find(|(short, senses)| word == *short || senses.contains(&word))?;
    if word != short {
        return Some((short, Some(if word == street { street } else { title })));
    }
    let is_name = |token: &Token| {
        matches!(token.value, Value::Ordinal(_))
            || text[token.span.clone()].starts_with(char::is_uppercase)
    };
    let before = &tokens[index.saturating_sub(NAME_REACH)..index];
    let follows_name = tokens[index].is_close() && before.last().is_some_and(is_name);
    let has_number = before.iter().any(|token| token.word().is_none());
    let next = tokens.get(index + 1).filter(|next| matches!(next.gap.trim(), "" | "."));
    let sense = match (follows_name, next.is_some_and(is_name)) {
        (true, false) if has_number || short == "st" => Some(street),
        (false, true) if !has_number => Some(title),
        _ => None,
    };
    Some((short, sense))
}

fn is_street(token: &Token) -> bool {
    let is_it = |word| STREETS.iter().any(|(name, short)| word == *name || is_among(word, short));
    token.word().is_some_and(|word| word == "way" || is_it(word))
}

pub(super) fn full(word: &str, table: &[(&'static str, &str)]) -> Option<&'static str> {
    table.iter().find(|(_, short)| is_among(word, short)).map(|&(name, _)| name)
}
