//! Rewrites a text so that each number, time and amount has one written form.

use super::cardinal::ordinal_suffix;
use super::value::{Reading, Token, Value, tokens};

/// "Thirty six dollars at ten a.m." becomes "$36 at 10:00 AM."; other words stay as they are.
pub fn canonical(text: &str) -> String {
    let tokens = tokens(text, Reading::Likelier);
    let mut written = String::with_capacity(text.len());
    let mut copied = 0;
    for run in digit_runs(&tokens) {
        let whole = is_digit_string(run).then_some(run);
        for part in run.chunks(whole.map_or(1, <[_]>::len)) {
            let (first, last) = (&part[0], &part[part.len() - 1]);
            let form = match whole {
                Some(_) => Some(part.iter().filter_map(Token::digits).collect()),
                None => written_form(&first.value, &text[first.span.clone()]),
            };
            let Some(form) = form else { continue };
            let before = &text[copied..first.span.start];
            written.push_str(if whole.is_some() { without_bracket(before, run) } else { before });
            written.push_str(&form);
            copied = end_with_dot(text, last);
        }
    }
    written + &text[copied..]
}

/// Where a token ends, with the last dot of "p.m." unless that also ends the sentence.
pub(super) fn end_with_dot(text: &str, token: &Token) -> usize {
    let is_dotted =
        matches!(token.value, Value::Time(_)) && text[token.span.clone()].ends_with(['m', 'M']);
    let goes_on = text[token.span.end..].strip_prefix('.').is_some_and(|rest| {
        rest.trim_start().starts_with(|next: char| next.is_lowercase() || ",;?!".contains(next))
    });
    token.span.end + usize::from(is_dotted && goes_on)
}

/// Splits tokens into runs of numbers that could be one string of digits, and single others.
pub(super) fn digit_runs<'a>(tokens: &'a [Token<'a>]) -> impl Iterator<Item = &'a [Token<'a>]> {
    tokens.chunk_by(|a, b| a.digits().is_some() && b.digits().is_some() && b.may_continue())
}

/// The text before a run, less the bracket that opens "(415) 555-0123".
pub(super) fn without_bracket<'a>(before: &'a str, run: &[Token]) -> &'a str {
    let closes_inside = run.get(1).is_some_and(|second| second.gap.contains(')'));
    before.strip_suffix('(').filter(|_| closes_inside).unwrap_or(before)
}

/// Digits read one by one, or a phone number; not a range or a list of larger numbers.
fn is_digit_string(run: &[Token]) -> bool {
    let lengths: Vec<usize> = run.iter().filter_map(Token::digits).map(str::len).collect();
    let is_spelled_out = lengths.len() >= 3 && lengths.iter().all(|&length| length == 1);
    let is_phone = lengths.ends_with(&[3, 4]) && !run[1..].iter().any(|it| it.gap.contains(','));
    is_spelled_out || is_phone
}

/// "Seven thirty", with nothing beside it to say whether it is 730 or 7:30.
fn may_be_time(value: Option<u64>, source: &str) -> bool {
    let source = source.to_lowercase();
    value.is_some_and(|value| (100..1_300).contains(&value) && value % 100 < 60)
        && !source.contains(|c: char| c.is_numeric())
        && !["hundred", "thousand"].iter().any(|scale| source.contains(scale))
}

fn written_form(value: &Value, source: &str) -> Option<String> {
    // "One moment" and "wait a second" read worse in digits, and a pound may be a weight.
    let is_any = |words: &[&str]| words.iter().any(|word| source.eq_ignore_ascii_case(word));
    let is_everyday_word = is_any(&["one", "first", "second", "third"]);
    Some(match value {
        Value::Word(_) | Value::Date(_) => return None,
        Value::Number(_) | Value::Ordinal(_) if is_everyday_word => return None,
        Value::Number(number) if may_be_time(number.integer(), source) => return None,
        // Kept as written, since 3.10 may be a version and 7.30 a time.
        Value::Number(number) if !number.fraction.is_empty() => {
            let sign = if number.is_negative { "-" } else { "" };
            format!("{sign}{}.{}", number.whole, number.fraction)
        }
        Value::Number(number) => number.to_string(),
        Value::Ordinal(number) | Value::Day(number) => {
            format!("{number}{}", ordinal_suffix(*number))
        }
        Value::Money(amount, currency) if currency.sign == "£" && !source.contains('£') => {
            format!("{amount} pounds")
        }
        Value::Money(amount, currency) => match amount.hundredths() {
            Some(hundredths @ 1..) if !amount.is_negative => {
                format!("{}{}.{hundredths:02}", currency.sign, amount.whole)
            }
            _ => format!("{}{amount}", currency.sign),
        },
        Value::Time(time) => match time.meridiem {
            Some(meridiem) => format!("{}:{:02} {}", time.hour, time.minute, meridiem.letters()),
            None => format!("{}:{:02}", time.hour, time.minute),
        },
    })
}
