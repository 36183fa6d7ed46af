//! Amounts of money: "$5.50", "5 €", "five dollars and fifty cents".

use super::number::{self, Number};
use crate::text::cardinal;
use crate::text::lexeme::{Lexeme, close_word};

/// A currency's sign, and its names in the singular and the plural.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::text) struct Currency {
    pub sign: &'static str,
    /// ISO 4217's, in lower case.
    pub code: &'static str,
    pub unit: [&'static str; 2],
    pub hundredth: [&'static str; 2],
}

impl Currency {
    /// The currency with this sign or code.
    pub fn marked(mark: &str) -> Option<&'static Self> {
        CURRENCIES.iter().find(|known| known.sign == mark || known.code == mark)
    }
}

static CURRENCIES: [Currency; 5] = [
    Currency { sign: "$", code: "usd", unit: ["dollar", "dollars"], hundredth: ["cent", "cents"] },
    Currency { sign: "€", code: "eur", unit: ["euro", "euros"], hundredth: ["cent", "cents"] },
    Currency { sign: "£", code: "gbp", unit: ["pound", "pounds"], hundredth: ["penny", "pence"] },
    Currency { sign: "¥", code: "jpy", unit: ["yen", "yen"], hundredth: ["sen", "sen"] },
    Currency { sign: "₹", code: "inr", unit: ["rupee", "rupees"], hundredth: ["paisa", "paise"] },
];

pub(super) fn read(words: &[Lexeme]) -> Option<(Number, &'static Currency, usize)> {
    let (mut amount, currency, mut length) = sign_first(words).or_else(|| unit_last(words))?;
    if amount.fraction.is_empty()
        && let Some((hundredths, taken)) = hundredths(&words[length..], currency)
    {
        amount = Number::decimal(amount.whole, &format!("{hundredths:02}"));
        length += taken;
    }
    Some((amount, currency, length))
}

fn sign_first(words: &[Lexeme]) -> Option<(Number, &'static Currency, usize)> {
    let currency = Currency::marked(&words[0].folded)?;
    let (amount, length) = number::read(&words[1..]).filter(|_| words[1].is_close())?;
    let after = close_word(words, length + 1);
    let repeats_unit = currency.unit.contains(&after) || currency.code == after;
    Some((amount, currency, 1 + length + usize::from(repeats_unit)))
}

fn unit_last(words: &[Lexeme]) -> Option<(Number, &'static Currency, usize)> {
    let (amount, length) = number::read(words)?;
    let name = close_word(words, length);
    // In "2 $5 bills" the sign belongs to the number after it.
    let leads_next =
        words.get(length + 1).is_some_and(|next| next.gap.is_empty() && next.is_digits());
    let named = CURRENCIES.iter().find(|known| known.unit.contains(&name));
    let currency = named.or_else(|| Currency::marked(name).filter(|_| !leads_next))?;
    Some((amount, currency, length + 1))
}

/// What follows the unit: "and fifty cents", or a bare "fifty" that ends the phrase.
fn hundredths(words: &[Lexeme], currency: &Currency) -> Option<(u64, usize)> {
    let first = words.first().filter(|first| first.is_close() || first.gap == ", ")?;
    let and = usize::from(first.folded == "and");
    let (count, length) = number::read(&words[and..])?;
    let count = count.integer().filter(|&count| count < 100)?;
    let after = close_word(words, and + length);
    if currency.hundredth.contains(&after) {
        return Some((count, and + length + 1));
    }
    let is_bare = first.is_close() && after.is_empty() && cardinal::read(words).is_some();
    (is_bare && count >= 10).then_some((count, length))
}
