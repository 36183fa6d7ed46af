//! One spelling for words that are written in several ways, and none for those left unwritten.

use super::{joint, quantity, street};
use crate::text::lexeme::is_among;
use crate::text::locale::Language;
use crate::text::value::{Currency, MONTHS, Manner, Scope, Token, Value};
use crate::text::vocabulary::Vocabulary;

const WEEKDAYS: [(&str, &str); 7] = [
    ("monday", "mon"),
    ("tuesday", "tue tues"),
    ("wednesday", "wed"),
    ("thursday", "thu thur thurs"),
    ("friday", "fri"),
    ("saturday", "sat"),
    ("sunday", "sun"),
];
/// The count of digits from which a string after "+" is a phone number.
const INTERNATIONAL_NUMBER: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct Spelling {
    /// Empty for a word that one way of writing leaves out.
    pub words: &'static str,
    pub sense: Option<&'static str>,
    /// Whether a slash before it is read aloud, as in "mg/kg".
    pub follows_per: bool,
}

impl Spelling {
    fn of(words: &'static str) -> Self {
        Self { words, sense: None, follows_per: false }
    }
}

/// For each token, its spelling, unless it keeps its own.
pub(super) fn spellings(text: &str, tokens: &[Token], manner: Manner) -> Vec<Option<Spelling>> {
    let is_compound = manner.scope == Scope::Compound;
    let units = if is_compound { quantity::units(text, tokens) } else { Vec::new() };
    let vocabulary = Vocabulary::of(manner.locale.language);
    let spelling = |index: usize| {
        let token = &tokens[index];
        if let Some(&Some(words)) = units.get(index) {
            let sense = is_among(token.word().unwrap_or_default(), "lb lbs").then_some("weight");
            return Some(Spelling { words, sense, follows_per: token.gap == "/" });
        }
        let word = token.word()?;
        let own = match vocabulary {
            Some(vocabulary) => foreign(word, vocabulary),
            None => match street::shared_form(text, tokens, index) {
                Some((words, sense)) => return Some(Spelling { sense, ..Spelling::of(words) }),
                None => is_compound.then(|| street::in_full(text, tokens, index)).flatten(),
            },
        };
        let beside_value = || is_compound.then(|| beside_value(tokens, index)).flatten();
        let previous = index.checked_sub(1).and_then(|index| tokens[index].word());
        let usual = || usual(previous, word, tokens.get(index + 1).and_then(Token::word));
        own.or_else(beside_value).or_else(usual).map(Spelling::of)
    };
    (0..tokens.len()).map(spelling).collect()
}

/// The name in a German street, which is written as one word or two: the "Haupt" of "Hauptstr.".
pub(super) fn german_street(word: &str, language: Language) -> Option<&str> {
    word.strip_suffix("strasse")
        .or(word.strip_suffix("str"))
        .filter(|_| language == Language::German)
}

fn foreign(word: &str, vocabulary: &Vocabulary) -> Option<&'static str> {
    let currency = || Some(Currency::marked(vocabulary.currency_sign(word)?)?.unit[1]);
    match word {
        _ if is_among(word, vocabulary.cents) => Some("cents"),
        _ if vocabulary.percent.split('|').any(|it| it == word) => Some("percent"),
        _ => street::full(word, vocabulary.spellings).or_else(currency),
    }
}

/// The "Fri" and "the" of "Fri the 15th of March", the "of" of "March of 2025", and a phone's "+".
fn beside_value(tokens: &[Token], index: usize) -> Option<&'static str> {
    let (word, ahead) = (tokens[index].word()?, &tokens[index + 1..]);
    let is_date = |token: &Token| matches!(token.value, Value::Date(_));
    let follows_month = || tokens[index - 1].word().is_some_and(|word| MONTHS.contains(&word));
    let is_unwritten = match word {
        "the" | "el" | "le" | "den" | "dem" | "der" => is_date(ahead.first()?),
        "of" => index > 0 && follows_month() && ahead.first()?.digits().is_some(),
        "+" | "plus" => joint::digits_ahead(ahead) >= INTERNATIONAL_NUMBER,
        _ => return street::full(word, &WEEKDAYS).filter(|_| ahead.iter().take(2).any(is_date)),
    };
    is_unwritten.then_some("")
}

fn usual(previous: Option<&str>, word: &str, next: Option<&str>) -> Option<&'static str> {
    Some(match (previous, word, next) {
        // The "dot" of "dot com" is punctuation in writing.
        (_, "dot", Some("com" | "org" | "net" | "edu" | "gov" | "io" | "ai" | "co" | "uk")) => "",
        (_, "per", Some("cent")) => "",
        (Some("per"), "cent", _) | (_, "%", _) => "percent",
        (Some("°" | "degrees"), "f", _) => "fahrenheit",
        (Some("°" | "degrees"), "c", _) => "celsius",
        (_, "°" | "degree", _) => "degrees",
        (_, "¢" | "cent", _) => "cents",
        (_, "$" | "dollar", _) => "dollars",
        (_, "€" | "euro", _) => "euros",
        (_, "£" | "pound", _) => "pounds",
        (_, "penny", _) => "pence",
        (_, "&", _) => "and",
        (_, "@", _) => "at",
        (_, "+", _) => "plus",
        (_, "ok", _) => "okay",
        (_, "cannot", _) => "cant",
        (_, "dr", _) => "doctor",
        (_, "mr", _) => "mister",
        (_, "mrs", _) => "missus",
        (_, "ave", _) => "avenue",
        _ => return None,
    })
}
