//! Days that share a month or a year: "the 15th or 16th of March", "March 15 to 18, 2025".

use super::date::{Date, YEARS};
use super::token::{Token, Value};
use crate::text::lexeme::{is_among, is_hyphen};
use crate::text::locale::Language;

const RANGE_WORDS: &str = "to through until till al bis au";
const LIST_WORDS: &str = "or and o y oder und ou et";
const ARTICLES: &str = "the el le den dem der zum am";

/// Makes a date of each day that stands beside one, and gives it the year of the date after it.
pub(super) fn complete(tokens: &mut Vec<Token>, language: Language) {
    let mut years = Vec::new();
    for index in 0..tokens.len() {
        if let Value::Date(date @ Date { year: None, .. }) = tokens[index].value
            && let Some((next, is_range)) = partner(tokens, index)
            && let Some(day) = day(&tokens[next], is_range).filter(|&day| day > date.day)
        {
            let year = tokens.get(next + 1).and_then(|after| after.digits()?.parse().ok());
            let year = year.filter(|year| YEARS.contains(year));
            tokens[next].value = Value::Date(Date { year, day, ..date });
            years.extend(year.map(|_| tokens[next + 1].span.start));
        }
    }
    tokens.retain(|token| years.binary_search(&token.span.start).is_err());
    for index in (0..tokens.len()).rev() {
        let Some((next, is_range)) = partner(tokens, index) else { continue };
        let Value::Date(later) = tokens[next].value else { continue };
        let token = &mut tokens[index];
        if let Value::Date(date) = &mut token.value {
            date.year = date.year.or(later.year.filter(|_| date.month <= later.month));
        } else if let Some(day) = day(token, is_range || language != Language::English)
            && day < later.day
        {
            token.value = Value::Date(Date { day, ..later });
        }
    }
}

/// The token that a dash or a word such as "or" joins to this one, and whether they are a range.
fn partner(tokens: &[Token], index: usize) -> Option<(usize, bool)> {
    let next = tokens.get(index + 1)?;
    if next.gap.contains(|c| is_hyphen(c) || c == '–') {
        return Some((index + 1, true));
    }
    let is_range = is_among(next.word()?, RANGE_WORDS);
    let has_article = tokens.get(index + 2)?.word().is_some_and(|word| is_among(word, ARTICLES));
    let partner = index + 2 + usize::from(has_article);
    (partner < tokens.len() && (is_range || is_among(next.word()?, LIST_WORDS)))
        .then_some((partner, is_range))
}

fn day(token: &Token, may_be_cardinal: bool) -> Option<u64> {
    let day = match &token.value {
        Value::Ordinal(day) => *day,
        Value::Number(number) if may_be_cardinal => number.integer()?,
        _ => return None,
    };
    (1..=31).contains(&day).then_some(day)
}
