//! Whether one text holds another as it is spoken.

use super::cardinal::ordinal_suffix;
use super::encoding::{plainly_encoded, readings};
use super::lexeme::{fold, lexemes, unaccented};
use super::locale::Locale;
use super::plain::has_words;
use super::substring::occurrences;
use super::value::{Reading, Token, Value, tokens};
use super::written::{contains_verbatim, mentions_written};

const READINGS: [Reading; 2] = [Reading::Quantity, Reading::Clock];
/// A text's spoken form takes a hundred times its size, which no hint is worth.
const MOST_BYTES_FOR_HINT: usize = 64 << 10;

/// Whether a transcript holds `needle` by value, on word boundaries. Errs towards no.
pub fn contains_spoken(transcript: &str, needle: &str, _: Locale) -> bool {
    holds_between(Edge::Value, transcript, needle)
}

/// Whether a transcript holds `needle` by value, between two edges that are at least `least`.
fn holds_between(least: Edge, transcript: &str, needle: &str) -> bool {
    READINGS.into_iter().any(|reading| {
        let wanted = SpokenForm::of(needle, reading);
        if wanted.text.is_empty() {
            return contains_verbatim(transcript, needle);
        }
        SpokenForm::of(transcript, reading).holds(&wanted.text, least)
    })
}

/// The rule of `text_excludes` on speech, as heard or in the bot's own text of it: all that
/// [`mentions_written`] finds, with or without accents, and the same value in other words.
pub fn mentions(transcript: &str, needle: &str, _: Locale) -> bool {
    let plain = plainly_encoded(needle);
    let code = Some(bare_digits(&plain)).filter(|code| code.len() >= 3 && !code.contains(' '));
    let says = |text: &str| {
        has_words(needle) && mentions_written(&unaccented(text), &unaccented(&plain))
            || !lexemes(&plain).is_empty() && holds_between(Edge::InCode, text, &plain)
            || code.as_ref().is_some_and(|code| bare_digits(text).contains(code))
    };
    mentions_written(transcript, needle) || readings(transcript).any(|text| says(&text))
}

/// The digits that a text says, however a recognizer grouped them, with a space for anything else.
fn bare_digits(text: &str) -> String {
    let digits = |token: Token| match token.value {
        Value::Number(number) => number.whole + &number.fraction,
        Value::Time(time) if time.meridiem.is_none() => format!("{}{:02}", time.hour, time.minute),
        _ => " ".to_owned(),
    };
    tokens(text, Reading::Quantity).into_iter().map(digits).collect()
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
        let forms = [said, heard].map(|text| SpokenForm::of(text, reading).text);
        let [said, heard] =
            forms.each_ref().map(|form| form.split_whitespace().collect::<Vec<_>>());
        strsim::generic_levenshtein(&said, &heard) as f64 / said.len().max(1) as f64
    });
    rates[0].min(rates[1])
}

/// What lies between two bytes of a spoken form.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edge {
    None,
    /// Between two digits of a code that is read one digit at a time.
    InCode,
    Value,
}

/// A text with each value written one way, and the places where a match may start or end.
///
/// The pieces of a digit string run together, so "1 23" equals "12 3", yet 23 is not in "123".
struct SpokenForm {
    text: String,
    /// One for each byte of `text`, and one for its end.
    edges: Vec<Edge>,
}

impl SpokenForm {
    fn of(text: &str, reading: Reading) -> Self {
        let mut form = Self { text: String::with_capacity(text.len()), edges: vec![Edge::Value] };
        let tokens = tokens(text, reading);
        for ((index, token), is_in_code) in tokens.iter().enumerate().zip(in_codes(&tokens)) {
            let previous = index.checked_sub(1).map(|index| &tokens[index]);
            if is_unwritten(token, tokens.get(index + 1)) {
                continue;
            }
            if !form.text.is_empty() && !previous.is_some_and(|it| run_together(it, token)) {
                form.push(" ");
            }
            if is_in_code {
                form.edges[form.text.len()] = Edge::InCode;
            }
            form.push_value(&token.value, previous.and_then(Token::word));
        }
        form
    }

    fn push_value(&mut self, value: &Value, previous_word: Option<&str>) {
        match value {
            Value::Word(word) => self.push(usual_spelling(word, previous_word)),
            Value::Number(number) => self.push(&number.to_string()),
            Value::Ordinal(number) => self.push(&format!("{number}{}", ordinal_suffix(*number))),
            Value::Day(day) => self.push_all(&[&day.to_string(), ordinal_suffix(*day)]),
            Value::Money(amount, currency) => match amount.hundredths() {
                Some(hundredths @ 1..) if amount.whole == "0" && !amount.is_negative => {
                    self.push_all(&[&hundredths.to_string(), " ", currency.hundredth[1]]);
                }
                _ => self.push_all(&[&amount.to_string(), " ", currency.unit[1]]),
            },
            Value::Time(time) => {
                // "7" is in 7:00, and not in 7:30.
                match time.minute {
                    0 => self.push_all(&[&time.hour.to_string(), ":00"]),
                    minute => self.push(&format!("{}:{minute:02}", time.hour)),
                }
                if let Some(meridiem) = time.meridiem {
                    self.push_all(&[" ", &meridiem.letters().to_lowercase()]);
                }
            }
        }
    }

    fn push_all(&mut self, pieces: &[&str]) {
        pieces.iter().for_each(|piece| self.push(piece));
    }

    fn push(&mut self, piece: &str) {
        self.text.push_str(piece);
        self.edges.resize(self.text.len(), Edge::None);
        self.edges.push(Edge::Value);
    }

    fn holds(&self, needle: &str, least: Edge) -> bool {
        occurrences(&self.text, needle)
            .any(|found| self.edges[found.start].min(self.edges[found.end]) >= least)
    }
}

/// For each token, whether it goes on with a code of three or more single digits. Where only some
/// of them have a comma, as in a phone number, the commas part its groups.
fn in_codes(tokens: &[Token]) -> impl Iterator<Item = bool> {
    let is_digit = |token: &Token| token.digits().is_some_and(|digits| digits.len() == 1);
    let runs =
        tokens.chunk_by(move |one, next| is_digit(one) && is_digit(next) && next.may_continue());
    runs.flat_map(|run| {
        let has_comma = |token: &Token| token.gap.contains(',');
        let is_grouped = !run[1..].iter().all(has_comma);
        let goes_on = move |token| run.len() >= 3 && !(is_grouped && has_comma(token));
        [false].into_iter().chain(run[1..].iter().map(goes_on))
    })
}

/// Digits after digits, or a letter after a letter: a code read out piece by piece.
fn run_together(previous: &Token, token: &Token) -> bool {
    let is_letter = |token: &Token| {
        token.word().is_some_and(|word| word.len() == 1 && word.as_bytes()[0].is_ascii_alphabetic())
    };
    let same_kind = (previous.digits().is_some() && token.digits().is_some())
        || (is_letter(previous) && is_letter(token));
    same_kind && token.may_continue()
}

/// The "dot" of "dot com", which is punctuation in writing, and the "per" of "per cent".
fn is_unwritten(token: &Token, next: Option<&Token>) -> bool {
    matches!(
        (token.word(), next.and_then(Token::word)),
        (Some("dot"), Some("com" | "org" | "net" | "edu" | "gov" | "io" | "ai" | "co" | "uk"))
            | (Some("per"), Some("cent"))
    )
}

fn usual_spelling<'a>(word: &'a str, previous: Option<&str>) -> &'a str {
    match (previous, word) {
        (Some("per"), "cent") | (_, "%") => "percent",
        (Some("°" | "degrees"), "f") => "fahrenheit",
        (Some("°" | "degrees"), "c") => "celsius",
        (_, "°" | "degree") => "degrees",
        (_, "¢" | "cent") => "cents",
        (_, "$" | "dollar") => "dollars",
        (_, "€" | "euro") => "euros",
        (_, "£" | "pound") => "pounds",
        (_, "penny") => "pence",
        (_, "&") => "and",
        (_, "@") => "at",
        (_, "+") => "plus",
        (_, "ok") => "okay",
        (_, "cannot") => "cant",
        (_, "dr") => "doctor",
        (_, "mr") => "mister",
        (_, "mrs") => "missus",
        (_, "ave") => "avenue",
        _ => word,
    }
}
