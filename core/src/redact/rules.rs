//! What counts as a secret in a text.

use std::ops::{Range, RangeFrom};
use std::str::FromStr;
use std::sync::LazyLock;

use fancy_regex::Regex;
use serde::{Deserialize, Serialize};

use crate::text::{Locale, digits_in};

/// Words that come among the digits of one number: those that stand for one more, and the rest.
const FOR_A_DIGIT: &str = "double for hundred o oh thousand to too triple won";
const BETWEEN_DIGITS: &str = "and dash dot er hyphen space then uh um";
/// In a line that may hold only part of a number, so few digits are enough.
const FEWEST_IN_A_PART: usize = 3;
/// The most bytes between two parts of one number, such as ", sorry, the rest is ".
const LONGEST_ASIDE: usize = 48;

/// One thing to redact: a kind by its name, or a pattern.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rule {
    source: String,
    finds: Finds,
}

#[derive(Debug, Clone)]
enum Finds {
    /// A number of so many digits, however it is grouped or spelt.
    Digits(RangeFrom<usize>),
    Pattern(Regex),
}

impl Rule {
    /// The rules in one flag's value: a pattern, or kinds parted by commas.
    pub fn list(text: &str) -> Result<Vec<Self>, String> {
        match text.chars().all(|it| it.is_alphabetic() || ", -".contains(it)) {
            true => text.split(',').map(|kind| kind.trim().parse()).collect(),
            false => Ok(vec![text.parse()?]),
        }
    }

    /// The secrets in `text`. With `is_part`, it may be cut from the middle of one.
    pub(super) fn find(&self, text: &str, locale: Locale, is_part: bool) -> Vec<Range<usize>> {
        match &self.finds {
            Finds::Digits(count) => {
                let fewest = if is_part { FEWEST_IN_A_PART } else { count.start };
                let mut all = numbers(text, locale);
                all.retain(|it| it.1 >= FEWEST_IN_A_PART);
                let whole = all.chunk_by(|one, next| {
                    one.1.max(next.1) < fewest && next.0.start - one.0.end <= LONGEST_ASIDE
                });
                let secret =
                    whole.filter(|parts| parts.iter().map(|it| it.1).sum::<usize>() >= fewest);
                secret.flatten().map(|it| it.0.clone()).collect()
            }
            // A search that gives up hides the whole text.
            Finds::Pattern(pattern) => (pattern.find_iter(text).map(|it| it.map(|it| it.range())))
                .collect::<Result<_, _>>()
                .unwrap_or_else(|_| std::iter::once(0..text.len()).collect()),
        }
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
            let (name, dot) = (r"[\w+%-]+", r"(?:\.| dot | punto | punkt | point )");
            let spelt = r"(?:\b\w[,. -]{1,2})*";
            let at = r"(?: ?@ ?|,? at | arroba | arobase )";
            Regex::new(&format!(
                "(?i){spelt}{name}(?:{dot}{name})*{at}{name}(?:{dot}[a-z][\\w-]+)+"
            ))
            .expect("a valid pattern")
        });
        let finds = match source.to_lowercase().as_str() {
            // A card has 13 or more, and a transcript may drop one.
            "card" => Finds::Digits(12..),
            "phone" => Finds::Digits(7..),
            "digits" => Finds::Digits(5..),
            "email" | "e-mail" => Finds::Pattern(ADDRESS.clone()),
            // A slip in a kind's name must not pass for a pattern that hides nothing.
            word if word.chars().all(|it| it.is_alphabetic() || " -".contains(it)) => {
                return Err(
                    "the kinds are card, phone, email and digits; to redact a word, write \
                            it as a pattern, such as '(?i)okafor'"
                        .into(),
                );
            }
            _ => Finds::Pattern(Regex::new(source).map_err(|error| error.to_string())?),
        };
        Ok(Self { source: source.into(), finds })
    }
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        source.parse()
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.source
    }
}

/// Each run of words that are digits or numbers, with how many digits it has at the most.
pub(super) fn numbers(text: &str, locale: Locale) -> Vec<(Range<usize>, usize)> {
    let (mut found, mut is_open): (Vec<(Range<usize>, usize)>, _) = (Vec::new(), false);
    for word in text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        let is_among = |words: &str| words.split(' ').any(|it| it.eq_ignore_ascii_case(word));
        let digits = match word.chars().filter(|it| it.is_numeric()).count() {
            0 if is_open && is_among(FOR_A_DIGIT) => 1,
            0 => digits_in(word, locale).len(),
            written => written,
        };
        match found.last_mut() {
            Some((span, count)) if is_open && digits > 0 => {
                (span.end, *count) = (start + word.len(), *count + digits);
            }
            _ if digits > 0 => found.push((start..start + word.len(), digits)),
            _ => {}
        }
        is_open = digits > 0 || (is_open && is_among(BETWEEN_DIGITS));
    }
    found
}
