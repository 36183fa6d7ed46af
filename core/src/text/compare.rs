//! Whether one text holds another as it is spoken.

use super::encoding::{plainly_encoded, readings};
use super::form::{Edge, SpokenForm};
use super::lexeme::{fold, lexemes, unaccented};
use super::locale::Locale;
use super::plain::has_words;
use super::substring::occurrences;
use super::value::{Manner, Reading, Scope, Token, Value, tokens_in};
use super::written::{contains_verbatim, mentions_written};
use super::{address, unit};

const READINGS: [Reading; 2] = [Reading::Quantity, Reading::Clock];
/// A text's spoken form takes a hundred times its size, which no hint is worth.
const MOST_BYTES_FOR_HINT: usize = 64 << 10;

/// Whether a transcript holds `needle` by value, on word boundaries. Errs towards no.
pub fn contains_spoken(transcript: &str, needle: &str, locale: Locale) -> bool {
    if lexemes(needle).is_empty() {
        return contains_verbatim(transcript, needle);
    }
    // Values ignore punctuation, without which one e-mail address would pass for another.
    !address::has_email(needle) && holds_between(Edge::Value, transcript, needle, locale)
        || holds_address(transcript, needle, locale)
}

fn holds_address(transcript: &str, needle: &str, locale: Locale) -> bool {
    address::has_domain(needle) && address::holds(transcript, needle, locale)
}

/// Whether a transcript holds `needle` by value, between two edges that are at least `least`.
fn holds_between(least: Edge, transcript: &str, needle: &str, locale: Locale) -> bool {
    [Scope::Simple, Scope::Compound].into_iter().any(|scope| {
        READINGS.into_iter().any(|reading| {
            let manner = Manner { reading, scope, locale };
            SpokenForm::of(transcript, manner).holds(&SpokenForm::of(needle, manner), least)
        })
    })
}

/// The rule of `text_excludes` on speech, as heard or in the bot's own text of it: what
/// [`mentions_written`] finds, with or without accents, and the same value in other words.
pub fn mentions(transcript: &str, needle: &str, locale: Locale) -> bool {
    let plain = plainly_encoded(needle);
    let says = |text: &str| {
        holds_between(Edge::InCode, text, &plain, locale) || holds_address(text, &plain, locale)
    };
    if is_date_or_amount(&plain, locale) {
        return readings(transcript).any(|text| says(&text) || holds_whole(&text, &plain));
    }
    let code = Some(bare_digits(&plain, locale)).filter(|it| it.len() >= 3 && !it.contains(' '));
    let holds = |text: &str| {
        has_words(needle) && mentions_written(&unaccented(text), &unaccented(&plain))
            || says(text)
            || code.as_ref().is_some_and(|code| bare_digits(text, locale).contains(code))
    };
    mentions_written(transcript, needle) || readings(transcript).any(|text| holds(&text))
}

/// Whether a phrase is one date, sum of money or quantity, and so is not found inside another.
fn is_date_or_amount(phrase: &str, locale: Locale) -> bool {
    let manner = Manner { reading: Reading::Quantity, scope: Scope::Compound, locale };
    let values = Vec::from_iter(tokens_in(phrase, manner).into_iter().map(|token| token.value));
    match values.as_slice() {
        [Value::Date(_) | Value::Money(..)] => true,
        [Value::Number(_), Value::Word(word)] => unit::is_surely_named(word),
        _ => false,
    }
}

/// Whether `text` has `phrase` in any letter case, and not as part of a longer word or number.
fn holds_whole(text: &str, phrase: &str) -> bool {
    let (text, phrase) = (fold(text), fold(phrase.trim()));
    occurrences(&text, &phrase).any(|found| {
        !goes_on(text[..found.start].chars().rev()) && !goes_on(text[found.end..].chars())
    })
}

/// Whether the characters that lead away from a phrase belong to its first or last word.
fn goes_on(mut beyond: impl Iterator<Item = char>) -> bool {
    match beyond.next() {
        Some('.' | ',') => beyond.next().is_some_and(char::is_numeric),
        next => next.is_some_and(char::is_alphanumeric),
    }
}

/// The digits of all the numbers that a text says, run together.
pub fn digits_in(text: &str, locale: Locale) -> String {
    bare_digits(text, locale).replace(' ', "")
}

/// The digits that a text says, however a recognizer grouped them, with a space for anything else.
fn bare_digits(text: &str, locale: Locale) -> String {
    let digits = |token: Token| match token.value {
        Value::Number(number) => number.whole + &number.fraction,
        Value::Time(time) if time.meridiem.is_none() => format!("{}{:02}", time.hour, time.minute),
        // In a language that tells the time by 24 hours, "12:34" has a half of the day.
        Value::Time(_) if !text[token.span.clone()].contains(char::is_alphabetic) => {
            text[token.span].replace(':', "")
        }
        _ => " ".to_owned(),
    };
    let manner = Manner { reading: Reading::Quantity, scope: Scope::Simple, locale };
    tokens_in(text, manner).into_iter().map(digits).collect()
}

/// For a verbatim check that failed: how `text` nearly holds `needle`, if it does.
pub fn near_miss(text: &str, needle: &str) -> Option<String> {
    let difference = if text.len() > MOST_BYTES_FOR_HINT || contains_verbatim(text, needle) {
        return None;
    } else if contains_verbatim(&text.to_lowercase(), &needle.to_lowercase()) {
        "in another letter case"
    } else if contains_verbatim(&fold(text), &fold(needle)) {
        "with other accents"
    } else if contains_spoken(text, needle, Locale::default()) {
        "with other punctuation or another way to write a number"
    } else {
        return None;
    };
    Some(format!("the text holds it {difference}"))
}

/// Words substituted, dropped or added, over the words said. A number or a code is one word.
pub fn word_error_rate(said: &str, heard: &str) -> f64 {
    let rates = READINGS.map(|reading| {
        let manner = Manner { reading, scope: Scope::Simple, locale: Locale::default() };
        let forms = [said, heard].map(|text| SpokenForm::of(text, manner).text);
        let [said, heard] =
            forms.each_ref().map(|form| form.split_whitespace().collect::<Vec<_>>());
        strsim::generic_levenshtein(&said, &heard) as f64 / said.len().max(1) as f64
    });
    rates[0].min(rates[1])
}
