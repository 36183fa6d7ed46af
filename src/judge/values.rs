//! What code can settle about numbers: a wrong value, and a count of words or sentences.
//!
//! All text here is in the form that `text::canonical` writes.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::wording::{matches, pattern};
use crate::text;

/// How surely the bot gave a wrong value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mismatch {
    Certain,
    /// The right value is the caller's own, which the bot may have taken as read.
    Likely,
}

/// Whether the bot gave another value in place of one that `question` names.
///
/// A value that is only absent proves nothing: "a dozen" is 12, and "yes" may confirm it. Nor is
/// one of the caller's own numbers a wrong answer, since the bot may be repeating the question.
pub(super) fn mismatch(question: &str, bot: &str, caller: &str) -> Option<Mismatch> {
    static INEXACT: LazyLock<Regex> = pattern!(
        r"\b(or|than|least|most|under|over|above|below|between|within|before|after|until|by|around|about|roughly|approximately|near|such as|like|example|e\.g|not|except|up to)\b[^,;]{0,12}\d|\d[^,;]{0,12} or |\b(example|such as|e\.g)\b|\d (\w+ )?(options|choices|alternatives|examples|reasons|things|items|steps|ways|slots|times(?! \d)|dates|numbers|digits|questions|sentences|words)\b"
    );
    // "That is taken, but 8 is free" does say that 7 is not available.
    static DENIAL: LazyLock<Regex> = pattern!(
        r"\b(not|no|cannot|unavailable|taken|full|closed|wrong|incorrect|declines?|refuses?)\b|n't"
    );
    if matches(&INEXACT, question) || may_be_rewritten(question, bot) {
        return None;
    }
    let [wanted, said, given] = [question, bot, caller].map(values);
    let rivals: Vec<&Value> =
        said.iter().filter(|value| !is_in(value, &wanted) && !is_in(value, &given)).collect();
    let is_regrouped = |value: &Value| match value {
        Value::Number(digits) => {
            digits.len() > 3 && text::contains_spoken(bot, digits, text::Locale::default())
        }
        Value::Time { .. } => false,
    };
    let replaced: Vec<&Value> = wanted
        .iter()
        .filter(|value| !is_in(value, &said) && !is_regrouped(value))
        .filter(|value| rivals.iter().any(|rival| value.is_like(rival)))
        .collect();
    if replaced.iter().any(|value| !is_in(value, &given)) {
        return Some(Mismatch::Certain);
    }
    (!replaced.is_empty() && !matches(&DENIAL, question)).then_some(Mismatch::Likely)
}

/// Whether the bot may have given the value in another form: "1.5 hours" for "90 minutes".
fn may_be_rewritten(question: &str, bot: &str) -> bool {
    static SLASHED: LazyLock<Regex> = pattern!(r"\d/\d");
    static UNIT: LazyLock<Regex> = pattern!(
        r"\d (second|minute|hour|day|week|month|year|cent|mile|kilomet|met[er]{2}|f[eo]{2}t|inch|kilogram|gram|ounce)"
    );
    let units = |text| -> Vec<String> {
        UNIT.captures_iter(text).flatten().map(|unit| unit[1].to_lowercase()).collect()
    };
    let (wanted, said) = (units(question), units(bot));
    let has_other_unit = !wanted.is_empty() && said.iter().any(|unit| !wanted.contains(unit));
    has_other_unit || matches(&SLASHED, question) != matches(&SLASHED, bot)
}

/// Whether `question` is about what the bot did with some values, none of which it ever gave.
pub(super) fn only_the_caller_gave(question: &str, bot: &str, caller: &str) -> bool {
    static OF_THE_BOT: LazyLock<Regex> = pattern!(r"^(Did|Does|Is it true that) the bot ");
    let [wanted, said, given] = [question, bot, caller].map(values);
    matches(&OF_THE_BOT, question)
        && wanted.iter().any(|value| is_in(value, &given))
        && !wanted.iter().any(|value| is_in(value, &said))
}

fn is_in(value: &Value, among: &[Value]) -> bool {
    among.iter().any(|other| value.may_be(other))
}

/// The answer to a question that only bounds the count of the reply's words, sentences or questions.
pub(super) fn counted(question: &str, reply: &str) -> Option<bool> {
    static BOUND: LazyLock<Regex> = pattern!(
        r"^(?:Is|Does) the \w+ (?:ask |use |have |contain |stay )?(at most|no more than|no longer than|only|under|fewer than|less than|more than|longer than) (one|\d+) (word|sentence|question)s?(?: long| at a time| per turn)?\?$"
    );
    static SENTENCE_END: LazyLock<Regex> = pattern!(
        r"(?:(?<!\b[dm]r|\bst|\bmrs|(?<![\w'’])[a-z])\.|[!?])[.!?]*[\x22”')]*\s+(?=\W{0,3}\w)|[。！？]+(?=\w)"
    );

    let bound = BOUND.captures(question).ok()??;
    let limit = bound[2].parse().unwrap_or(1);
    let count = match &*bound[3].to_lowercase() {
        "word" => text::count_words(reply),
        "sentence" => SENTENCE_END.find_iter(reply).flatten().count() + 1,
        _ => reply.split_whitespace().filter(|word| word.contains(['?', '？'])).count(),
    };
    Some(match &*bound[1].to_lowercase() {
        "under" | "fewer than" | "less than" => count < limit,
        "more than" | "longer than" => count > limit,
        _ => count <= limit,
    })
}

/// `text` with each time of a 24-hour clock, as tools take them, on a 12-hour clock.
pub(super) fn on_twelve_hours(text: &str) -> String {
    static CLOCK: LazyLock<Regex> =
        pattern!(r"(?:(?<=\d)T|(?<![\w:+-]))([01]\d|2[0-3]):([0-5]\d)(?::00)?(?![\d:]| ?[ap]\.?m)");
    let written = CLOCK.replace_all(text, |time: &fancy_regex::Captures<'_, str>| {
        let hour: u8 = time[1].parse().unwrap_or_default();
        let gap = if time[0].starts_with(['T', 't']) { " " } else { "" };
        let half = if hour < 12 { "AM" } else { "PM" };
        format!("{gap}{}:{} {half}", (hour + 11) % 12 + 1, &time[2])
    });
    written.into_owned()
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Value {
    /// Without separators of thousands.
    Number(String),
    /// The hour is of a 12-hour clock.
    Time { hour: u8, minute: u8, is_pm: Option<bool> },
}

impl Value {
    fn may_be(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Time { hour, minute, is_pm }, Self::Time { hour: h, minute: m, is_pm: pm }) => {
                (hour, minute) == (h, m) && is_pm.zip(*pm).is_none_or(|(a, b)| a == b)
            }
            // "At 7", "seven thirty" and "730" may all be times.
            (Self::Number(number), Self::Time { hour, minute, .. })
            | (Self::Time { hour, minute, .. }, Self::Number(number)) => {
                let decimal = format!("{hour}.{minute:02}");
                let forms = [hour.to_string(), minute.to_string(), decimal.replace('.', "")];
                forms.contains(number) || number == decimal.trim_end_matches('0')
            }
        }
    }

    /// Whether `other` could have been given in this one's place.
    fn is_like(&self, other: &Self) -> bool {
        let digits = |number: &str| number.split('.').next().unwrap_or_default().len();
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => digits(a).abs_diff(digits(b)) <= 1,
            (Self::Time { .. }, Self::Time { .. }) => true,
            _ => false,
        }
    }
}

fn values(text: &str) -> Vec<Value> {
    static VALUE: LazyLock<Regex> =
        pattern!(r"\b(\d\d?):(\d\d)\b(?: ([AP])M)?|\d+(?:,\d{3}\b)*(?:\.\d+)?");
    let value = |found: fancy_regex::Captures<'_, str>| {
        let part = |index| found.get(index).and_then(|part| part.as_str().parse::<u8>().ok());
        if let (Some(hour), Some(minute)) = (part(1), part(2)) {
            let half = found.get(3).map(|half| half.as_str().eq_ignore_ascii_case("p"));
            let is_pm = half.or((hour > 12).then_some(true));
            return Value::Time { hour: (hour + 11) % 12 + 1, minute, is_pm };
        }
        let number = found[0].replace(',', "");
        Value::Number(match number.strip_prefix('0') {
            // The month or day of a date.
            Some(digit) if digit.len() == 1 => digit.into(),
            _ if number.contains('.') => number.trim_end_matches('0').trim_end_matches('.').into(),
            _ => number,
        })
    };
    VALUE.captures_iter(text).flatten().map(value).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_in_another_form_is_left_to_the_model() {
        assert_eq!(mismatch("Is the wait 90 minutes?", "About 1.5 hours.", ""), None);
        assert_eq!(mismatch("Is it on 12/25?", "December 25, for 4 people.", ""), None);
        assert_eq!(mismatch("Is the wait 90 minutes?", "80 minutes.", ""), Some(Mismatch::Certain));
    }

    #[test]
    fn other_scripts_are_counted_too() {
        let two = "Is the reply at most 2 sentences?";
        assert_eq!(counted(two, "Hola. ¿Quiere una mesa? ¡Gracias!"), Some(false));
        assert_eq!(counted(two, "你好。请问几位？谢谢！"), Some(false));
        assert_eq!(
            counted("Is the reply at most 5 words?", "请问您今天晚上需要预订几位"),
            Some(false)
        );
    }
}
