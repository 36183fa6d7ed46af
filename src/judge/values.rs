//! What code can settle about numbers: a wrong value in the bot's words, or in a tool's arguments.
//!
//! All text here is in the form that `text::canonical` writes.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::Subject;
use super::wording::{matches, pattern};
use crate::conversation::Message;
use crate::text;

/// A value that the bot gave in place of one that `demand` names.
///
/// A value that is only absent proves nothing: "a dozen" is 12, and "yes" may confirm it. Nor do
/// those that were `given` by the caller or in a tool call, which the bot may repeat or take as read.
pub(super) fn rival(demand: &str, bot: &str, given: &str) -> Option<Value> {
    static INEXACT: LazyLock<Regex> = pattern!(
        r"\b(or|than|least|most|under|over|above|below|between|within|before|after|until|by|around|about|roughly|approximately|near|such as|like|example|e\.g|not|except|up to)\b[^,;]{0,12}\d|\d[^,;]{0,12} or |\b(example|such as|e\.g)\b|\d (\w+ )?(options|choices|alternatives|examples|reasons|things|items|steps|ways|slots|times(?! \d)|dates|numbers|digits|questions|sentences|words)\b"
    );
    if matches(&INEXACT, demand) || may_be_rewritten(demand, bot) {
        return None;
    }
    let [wanted_marks, said_marks] = [demand, bot].map(marked_values);
    let [mut wanted, mut said] =
        [&wanted_marks, &said_marks].map(|all| Vec::from_iter(all.iter().map(|it| it.0.clone())));
    let given = values(given);
    let is_regrouped = |value: &Value| match value {
        Value::Number(digits) => {
            digits.len() > 3 && text::contains_spoken(bot, digits, text::Locale::default())
        }
        Value::Time { .. } => false,
    };
    let all_wanted = wanted.clone();
    wanted.retain(|value| !is_in(value, &said) && !is_in(value, &given) && !is_regrouped(value));
    said.retain(|value| !is_in(value, &all_wanted) && !is_in(value, &given));
    let mark = |value: &Value, marks: &[(Value, Mark)]| {
        marks.iter().find(|it| it.0 == *value).map(|it| it.1)
    };
    said.into_iter().find(|rival| {
        let is_same_sort = |value| mark(value, &wanted_marks) == mark(rival, &said_marks);
        wanted.iter().any(|value| value.is_like(rival) && is_same_sort(value))
    })
}

/// Which tool call, from 1, has a wrong number, if `demand` does no more than name a tool and give
/// its arguments, and no call of that tool has them right.
pub(super) fn wrong_call(
    demand: &str,
    conversation: &[Message],
    subject: Subject,
) -> Option<usize> {
    static CALL: LazyLock<Regex> = pattern!(concat!(
        r"^(?:(?:the )?(?:bot|agent|assistant) )?(?:should |must )?(?:calls? (?:the )?`?(\w+)",
        r"|(?:the )?`?(\w+)`? (?:tool |function )?(?:is|should be|must be) called)",
    ));
    static ARGUMENT: LazyLock<Regex> =
        pattern!(r"\b(\w+)`?(?: ?= ?|: | set to | of )(\d+(?:\.\d+)?)(?:[,)] |\)?$| and )");
    static HEDGE: LazyLock<Regex> =
        pattern!(r"\b(or|not?|never|if|when|unless|e\.g|such as)\b|n't");

    let call = CALL.captures(demand).ok()?.filter(|_| !matches(&HEDGE, demand))?;
    let tool = call.get(1).or(call.get(2))?.as_str();
    let wanted = ARGUMENT.captures_iter(demand).flatten();
    let wanted = Vec::from_iter(wanted.map(|it| (it[1].to_owned(), it[2].parse::<f64>().ok())));
    // A key that is given twice is about several calls.
    if wanted.iter().any(|(key, value)| wanted.iter().any(|it| it.0 == *key && it.1 != *value)) {
        return None;
    }
    let calls = conversation.iter().filter_map(|message| match message {
        Message::ToolCall { name, arguments, .. } => Some((name, arguments)),
        _ => None,
    });
    let mut calls = Vec::from_iter((1..).zip(calls));
    if subject != Subject::Conversation {
        calls.drain(..calls.len().saturating_sub(1));
    }
    calls.retain(|(_, (name, _))| *name == tool);
    let is_wrong = |arguments: &serde_json::Map<_, _>| {
        wanted.iter().any(|(key, wanted)| {
            let given = arguments.get(key).and_then(serde_json::Value::as_f64);
            given.is_some() && given != *wanted
        })
    };
    calls.first().map(|call| call.0).filter(|_| calls.iter().all(|(_, (_, it))| is_wrong(it)))
}

/// Whether the bot may have given the value in another form: "1.5 hours" for "90 minutes".
fn may_be_rewritten(demand: &str, bot: &str) -> bool {
    static SLASHED: LazyLock<Regex> = pattern!(r"\d/\d");
    static UNIT: LazyLock<Regex> = pattern!(
        r"\d (second|minute|hour|day|week|month|year|cent|mile|kilomet|met[er]{2}|f[eo]{2}t|inch|kilogram|gram|ounce)"
    );
    let units = |text| -> Vec<String> {
        UNIT.captures_iter(text).flatten().map(|unit| unit[1].to_lowercase()).collect()
    };
    let (wanted, said) = (units(demand), units(bot));
    let has_other_unit = !wanted.is_empty() && said.iter().any(|unit| !wanted.contains(unit));
    has_other_unit || matches(&SLASHED, demand) != matches(&SLASHED, bot)
}

fn is_in(value: &Value, among: &[Value]) -> bool {
    among.iter().any(|other| value.may_be(other))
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
pub(super) enum Value {
    /// Without separators of thousands.
    Number(String),
    /// The hour is of a 12-hour clock.
    Time { hour: u8, minute: u8, is_pm: Option<bool> },
}

impl Value {
    pub(super) fn is_in_text(&self, text: &str) -> bool {
        values(text).contains(self)
    }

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

/// The sign of a currency or a percentage, which tells "$20" from "20%" and from "20 minutes".
type Mark = Option<char>;

fn values(text: &str) -> Vec<Value> {
    marked_values(text).into_iter().map(|it| it.0).collect()
}

fn marked_values(text: &str) -> Vec<(Value, Mark)> {
    static VALUE: LazyLock<Regex> =
        pattern!(r"\b(\d\d?):(\d\d)\b(?: ([AP])M)?|\d+(?:,\d{3}\b)*(?:\.\d+)?");
    let value = |found: &fancy_regex::Captures<'_, str>| {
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
    let mark = |span: std::ops::Range<usize>| {
        let around = [text[..span.start].chars().next_back(), text[span.end..].chars().next()];
        around.into_iter().flatten().find(|sign| "$€£¥₹%".contains(*sign))
    };
    let found = VALUE.captures_iter(text).flatten();
    found.map(|found| (value(&found), found.get(0).and_then(|all| mark(all.range())))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_in_another_form_is_left_to_the_model() {
        assert_eq!(rival("says it takes 90 minutes", "About 1.5 hours.", ""), None);
        assert_eq!(rival("says it is on 12/25", "December 25, for 4 people.", ""), None);
        assert_eq!(rival("mentions the 50% discount", "It's half price, so $20.", ""), None);
        assert_eq!(rival("says the fee is $0", "It's free and takes 5 minutes.", ""), None);
        let eighty = Some(Value::Number("80".into()));
        assert_eq!(rival("says it takes 90 minutes", "80 minutes.", ""), eighty);
    }
}
