//! Amounts of money: "45,50 €", "45 Euro 50", "cuarenta y cinco euros con cincuenta céntimos".

use super::{number, phrase};
use crate::text::lexeme::{Lexeme, close_word, is_among};
use crate::text::unit;
use crate::text::value::money::Currency;
use crate::text::value::number::Number;
use crate::text::vocabulary::Vocabulary;

type Amount = (Number, &'static Currency, usize);

pub(super) fn read(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<Amount> {
    let (mut amount, currency, mut length) =
        sign_first(words, vocabulary).or_else(|| unit_last(words, vocabulary))?;
    if amount.fraction.is_empty()
        && let Some((hundredths, taken)) = hundredths(&words[length..], vocabulary)
    {
        amount.fraction = format!("{hundredths:02}");
        length += taken;
    }
    Some((amount, currency, length))
}

fn named(name: &str, vocabulary: &Vocabulary) -> Option<&'static Currency> {
    Currency::marked(vocabulary.currency_sign(name).unwrap_or(name))
}

fn sign_first(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<Amount> {
    let currency = Currency::marked(&words[0].folded)?;
    let (amount, length) =
        number::read(&words[1..], vocabulary, false).filter(|_| words[1].is_close())?;
    let repeats_unit = named(close_word(words, length + 1), vocabulary) == Some(currency);
    Some((amount, currency, 1 + length + usize::from(repeats_unit)))
}

fn unit_last(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<Amount> {
    let (mut amount, mut length) = number::read(words, vocabulary, false)?;
    match close_word(words, length) {
        // "Dos millones de euros".
        "de" | "d" if amount.whole.ends_with("000000") => length += 1,
        // "Doce con cincuenta euros".
        "con" if amount.fraction.is_empty() => {
            let (cents, taken) = number::whole(&words[length + 1..], vocabulary)?;
            amount.fraction = format!("{:02}", Some(cents).filter(|&cents| cents < 100)?);
            length += 1 + taken;
        }
        _ => {}
    }
    Some((amount, named(phrase::word(words, length), vocabulary)?, length + 1))
}

/// What follows the unit: "con cincuenta céntimos", or a bare "fünfzig" that counts nothing else.
fn hundredths(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<(u64, usize)> {
    let first = words.first().filter(|first| first.is_close() || first.gap == ", ")?;
    let joint = usize::from(is_among(&first.folded, "con y und et"));
    let (count, length) = number::read(&words[joint..], vocabulary, false)?;
    let (count, end) = (count.integer().filter(|&count| count < 100)?, joint + length);
    let after = close_word(words, end);
    if is_among(after, vocabulary.cents) {
        return Some((count, end + 1));
    }
    let counts_another = unit::is_surely_named(after)
        || named(after, vocabulary).is_some()
        || is_among(after, "% uhr")
        || phrase::leading(&words[end..], vocabulary.percent).is_some();
    let is_bare = first.is_close() && (joint == 0 || first.folded == "con" || after.is_empty());
    (is_bare && !counts_another && count >= 10).then_some((count, end))
}
