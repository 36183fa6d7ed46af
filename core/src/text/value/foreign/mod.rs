//! Reads one value in Spanish, German or French.

mod money;
mod number;
mod phrase;
mod time;

use super::time::Reading;
use super::token::{Token, Value};
use crate::text::foreign_cardinal;
use crate::text::lexeme::{Lexeme, close_word, is_among};
use crate::text::vocabulary::Vocabulary;

/// Before "menos" or "moins", these make it "at least" or "more or less".
const BEFORE_LEAST: &str = "al lo o cuando au du ou";

pub(super) fn read(
    words: &[Lexeme],
    before: &[Token],
    vocabulary: &Vocabulary,
    reading: Reading,
) -> Option<(Value, usize)> {
    let previous = before.last();
    let previous_word = previous.and_then(Token::word);
    let after_number = previous.is_some_and(|it| matches!(it.value, Value::Number(_)));
    if let Some(length) = phrase::leading(words, vocabulary.percent).filter(|_| after_number) {
        return Some((Value::Word("%".to_owned()), length));
    }
    if words[0].folded == vocabulary.minus
        && !close_word(words, 1).is_empty()
        && !after_number
        && !previous_word.is_some_and(|word| is_among(word, BEFORE_LEAST))
    {
        let (mut value, length) = amount(&words[1..], vocabulary, false)?;
        if let Value::Number(number) | Value::Money(number, _) = &mut value {
            number.is_negative = true;
        }
        return Some((value, length + 1));
    }
    if !after_number && is_article_of_number(words, vocabulary) {
        return None;
    }
    let is_in_string = after_number && words[0].gap == ".";
    let time = time::read(words, previous, vocabulary, reading).filter(|_| !is_in_string);
    time.map(|(time, length)| (Value::Time(time), length))
        .or_else(|| ordinal(words, vocabulary))
        .or_else(|| amount(words, vocabulary, after_number))
}

fn amount(words: &[Lexeme], vocabulary: &Vocabulary, after_number: bool) -> Option<(Value, usize)> {
    if let Some((amount, currency, length)) = money::read(words, vocabulary) {
        return Some((Value::Money(amount, currency), length));
    }
    let (number, length) = number::read(words, vocabulary, after_number)?;
    Some((Value::Number(number), length))
}

/// The "un" of "un 20 por ciento", which must not run together with the 20.
fn is_article_of_number(words: &[Lexeme], vocabulary: &Vocabulary) -> bool {
    let is_alone =
        || foreign_cardinal::read(words, vocabulary.language).is_some_and(|one| one.length == 1);
    is_among(&words[0].folded, vocabulary.articles)
        && !close_word(words, 1).is_empty()
        && is_alone()
        && number::read(&words[1..], vocabulary, false)
            .is_some_and(|(next, _)| next.whole.len() > 1)
}

/// "3º", "1er", "troisième".
fn ordinal(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<(Value, usize)> {
    if words[0].is_digits() {
        let ending = words.get(1).filter(|ending| matches!(ending.gap, "" | "."))?;
        // "3º" and "3ª" fold to the letters of flats 3O and 3A, but take two bytes.
        let is_raised = is_among(&ending.folded, "o a") && ending.span.len() == 2;
        let is_ordinal = is_raised || is_among(&ending.folded, "er ere re e eme ieme");
        return Some((Value::Ordinal(words[0].folded.parse().ok().filter(|_| is_ordinal)?), 2));
    }
    let spelled = foreign_cardinal::read(words, vocabulary.language)?;
    spelled.is_ordinal.then_some((Value::Ordinal(spelled.value), spelled.length))
}
