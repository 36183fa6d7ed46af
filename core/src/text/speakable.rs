//! Writes English out as a caller would read it aloud, so that the voice has nothing to guess.

use std::ops::Range;

use super::canonical::{digit_runs, end_with_dot, without_bracket};
use super::cardinal::{spell, spell_digits, spell_ordinal};
use super::codes;
use super::markdown::without_markdown;
use super::value::{Currency, MONTHS, Number, Reading, Time, Token, Value, tokens};

/// Shortly after one of these words, digits name something and count nothing.
const CODE_WORDS: &str = "account call card code confirmation cvv dial digits ending ends ext \
    extension flight id number otp passcode password phone pin reference ticket zip";
const CODE_WORD_REACH: usize = 3;
/// From this length, digits are a phone or account number.
const LONG_CODE: usize = 6;

/// "My PIN is 0245, at 7 pm" becomes "My PIN is zero two four five, at seven PM".
pub fn speakable(text: &str) -> String {
    let words = Vec::from_iter(without_markdown(text).split_whitespace().map(spoken_word));
    let text = codes::spelt(&words.join(" "), spell_digits);
    let tokens = tokens(&text, Reading::Likelier);
    let mut speech = Rewriter { text: &text, tokens: &tokens, spoken: String::new(), copied: 0 };
    let mut index = 0;
    for run in digit_runs(&tokens) {
        // A comma in writing parts two numbers.
        for group in run.chunk_by(|_, next| !next.gap.contains(',')) {
            speech.say_group(index..index + group.len());
            index += group.len();
        }
    }
    speech.replace(text.len()..text.len(), "");
    speech.spoken
}

/// Drops Markdown and spells codes, and leaves numbers to the voice.
pub fn speakable_in_any_language(text: &str) -> String {
    codes::spelt(&without_markdown(text), codes::spaced)
}

/// Spells out an e-mail address, and makes one stop of "..".
fn spoken_word(word: &str) -> String {
    let body = word.trim_end_matches(|c: char| !c.is_alphanumeric());
    let ending = &word[body.len()..];
    let ending = if ending == ".." { "." } else { ending };
    if !body.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.')) {
        return format!("{body}{ending}");
    }
    let marks = [(".", " dot "), ("@", " at "), ("_", " underscore "), ("-", " dash ")];
    marks.iter().fold(body.to_owned(), |address, (mark, name)| address.replace(mark, name)) + ending
}

struct Rewriter<'a> {
    text: &'a str,
    tokens: &'a [Token<'a>],
    spoken: String,
    /// How much of `text` is dealt with.
    copied: usize,
}

impl Rewriter<'_> {
    fn say_group(&mut self, group: Range<usize>) {
        let tokens = &self.tokens[group.clone()];
        let span = tokens[0].span.start..tokens[tokens.len() - 1].span.end;
        let pieces: Vec<&str> = tokens.iter().filter_map(Token::digits).collect();
        let is_written = !self.text[span.clone()].contains(|c: char| c.is_alphabetic() || c == ',');
        if let Some(date) = iso_date(&pieces).filter(|_| tokens[1].gap == "-") {
            self.replace(span, &date);
        } else if is_written && pieces.len() > 1 && self.is_code_in_groups(group.start, &pieces) {
            let before = &self.text[self.copied..span.start];
            let start = self.copied + without_bracket(before, tokens).len();
            let groups: Vec<String> = pieces.into_iter().map(spell_digits).collect();
            self.replace(start..span.end, &groups.join(", "));
        } else if let [low, high] = tokens
            && is_written
            && matches!(high.gap, "-" | "–")
        {
            self.say(group.start);
            self.replace(low.span.end..high.span.start, "to");
            self.say(group.start + 1);
        } else {
            group.for_each(|index| self.say(index));
        }
    }

    /// A phone or card number, as against a range such as 10-15 or 1990-1995.
    fn is_code_in_groups(&self, index: usize, pieces: &[&str]) -> bool {
        let is_range = matches!(pieces, [low, high] if low.len() == high.len() && low < high)
            || (pieces.len() == 2 && pieces.iter().all(|piece| piece.ends_with("00")));
        let is_long = pieces.iter().map(|piece| piece.len()).sum::<usize>() >= LONG_CODE;
        self.follows_code_word(index) || (is_long && !is_range)
    }

    fn say(&mut self, index: usize) {
        let token = &self.tokens[index];
        let source = &self.text[token.span.clone()];
        let next = self.tokens.get(index + 1);
        let opens_hours = next.is_some_and(|next| {
            matches!(next.value, Value::Time(_)) && matches!(next.gap, "-" | "–")
        });
        let words = match &token.value {
            Value::Word(word) => return self.say_word(index, word),
            _ if !source.contains(|c: char| c.is_ascii_digit()) => return,
            Value::Number(number) if self.is_decade(index) => {
                return self.say_decade(index, number);
            }
            Value::Number(number) => match number.digits() {
                Some(digits) if digits == source => self.bare_digits(index, digits),
                _ => say_number(number),
            },
            Value::Ordinal(number) | Value::Day(number) => spell_ordinal(*number),
            Value::Money(amount, currency) => say_money(amount, currency),
            Value::Time(time) => say_time(*time),
            Value::Date(_) => return,
        };
        self.replace(token.span.start..end_with_dot(self.text, token), &words);
        if let Some(next) = next.filter(|_| opens_hours) {
            self.replace(token.span.end..next.span.start, "to");
        }
    }

    /// "1990s", "80s".
    fn is_decade(&self, index: usize) -> bool {
        let ending = self.tokens.get(index + 1).filter(|next| matches!(next.gap, "" | "'" | "’"));
        let digits = self.tokens[index].digits().unwrap_or_default();
        ending.and_then(Token::word) == Some("s")
            && matches!(digits.len(), 2 | 4)
            && digits.ends_with('0')
    }

    fn say_decade(&mut self, index: usize, number: &Number) {
        let words = number
            .integer()
            .filter(|&year| year >= 1_000)
            .map_or_else(|| say_whole(number), say_year);
        let plural =
            words.strip_suffix('y').map_or(format!("{words}s"), |stem| format!("{stem}ies"));
        self.replace(self.tokens[index].span.start..self.tokens[index + 1].span.end, &plural);
    }

    fn say_word(&mut self, index: usize, word: &str) {
        let previous = index.checked_sub(1).map(|index| &self.tokens[index]);
        let token = &self.tokens[index];
        // "Main St." and "5th St." against "on St. James".
        let after_name = token.gap == " "
            && previous
                .is_some_and(|it| matches!(it.value, Value::Ordinal(_)) || self.is_name(index - 1));
        let is_title = !after_name && self.is_capitalised(index + 1);
        let words = match (word, previous.and_then(Token::word)) {
            ("st", _) if is_title => "Saint",
            ("st", _) => "Street",
            ("dr", _) if after_name && !self.is_capitalised(index + 1) => "Drive",
            ("dr", _) => "Doctor",
            ("mr", _) => "Mister",
            ("mrs", _) => "Missus",
            ("ave", _) if after_name => "Avenue",
            ("rd", _) if after_name => "Road",
            ("blvd", _) => "Boulevard",
            ("ext", _) => "extension",
            ("%", _) => "percent",
            ("&", _) => "and",
            ("@", _) => "at",
            ("+", _) => "plus",
            ("¢", _) => "cents",
            ("°", _) => "degrees",
            ("f", Some("°")) => "Fahrenheit",
            ("c", Some("°")) => "Celsius",
            _ => return,
        };
        let before_name = matches!(words, "Saint" | "Doctor" | "Mister" | "Missus");
        let drops_dot = word.len() > 1 && word.is_ascii() && self.dot_continues(index, before_name);
        self.replace(token.span.start..token.span.end + usize::from(drops_dot), words);
    }

    /// Digits with no separator: a code, a year or a count.
    fn bare_digits(&self, index: usize, digits: &str) -> String {
        let token = &self.tokens[index];
        let next = self.tokens.get(index + 1);
        let in_word = (index > 0 && token.gap.is_empty()) || token.gap.ends_with('#');
        let is_code = digits.starts_with('0')
            || digits.len() > LONG_CODE && !digits.ends_with("0000")
            || digits.len() >= 3 && (in_word || self.follows_code_word(index));
        let counts_things =
            next.filter(|next| next.gap == " ").and_then(Token::word).is_some_and(|word| {
                word == "people" || (word.len() > 3 && word.ends_with('s') && word != "thanks")
            });
        match digits.parse::<u64>() {
            Ok(_) if is_code => spell_digits(digits),
            Ok(count) if counts_things => spell(count),
            Ok(year @ 1_900..2_100) => say_year(year),
            Ok(year @ 1_100..1_900) if self.follows(index, 1, "in since year") => say_year(year),
            Ok(count) if count < 1_000 || count % 100 == 0 => spell(count),
            _ => spell_digits(digits),
        }
    }

    fn follows_code_word(&self, index: usize) -> bool {
        self.follows(index, CODE_WORD_REACH, CODE_WORDS)
            && !self.follows(index, 1, "about at by for from since")
            && (!self.follows(index, 1, "in") || self.follows(index, 2, "ending ends"))
    }

    /// Whether one of `words`, parted by spaces, is among the `reach` tokens before `index`.
    fn follows(&self, index: usize, reach: usize, words: &str) -> bool {
        let before = &self.tokens[index.saturating_sub(reach)..index];
        before.iter().filter_map(Token::word).any(|word| words.split(' ').any(|it| it == word))
    }

    fn is_capitalised(&self, index: usize) -> bool {
        let token = self.tokens.get(index).filter(|token| matches!(token.gap, " " | ". " | "."));
        token.is_some_and(|token| self.text[token.span.clone()].starts_with(char::is_uppercase))
    }

    /// Capitalised, and not merely for opening a sentence.
    fn is_name(&self, index: usize) -> bool {
        self.is_capitalised(index) && self.tokens[index].gap == " "
    }

    /// Whether the dot after an abbreviation lies inside a sentence.
    fn dot_continues(&self, index: usize, before_name: bool) -> bool {
        let next = self.tokens.get(index + 1);
        next.is_some_and(|next| next.gap.starts_with('.'))
            && (before_name || !self.is_capitalised(index + 1))
    }

    /// Copies the text up to `span`, then puts `words` in its place.
    fn replace(&mut self, span: Range<usize>, words: &str) {
        let between = &self.text[self.copied..span.start];
        // The slashes of 3/21/2024 are not said.
        let is_date = between == "/" && self.copied > 0 && !words.is_empty();
        for piece in [if is_date { "" } else { between }, words] {
            if self.spoken.ends_with(char::is_alphanumeric)
                && piece.starts_with(char::is_alphanumeric)
            {
                self.spoken.push(' ');
            }
            self.spoken.push_str(piece);
        }
        self.copied = span.end;
    }
}

/// 2024-03-21 is "March twenty-first, twenty twenty-four".
fn iso_date(pieces: &[&str]) -> Option<String> {
    let [year, month, day] = pieces else { return None };
    let year = year.parse().ok().filter(|year| (1_900..2_100).contains(year))?;
    let month = MONTHS.get(month.parse::<usize>().ok()?.checked_sub(1)?)?;
    let day = day.parse().ok().filter(|day| (1..=31).contains(day))?;
    let month = month[..1].to_uppercase() + &month[1..];
    Some(format!("{month} {}, {}", spell_ordinal(day), say_year(year)))
}

fn say_year(year: u64) -> String {
    match (year / 100, year % 100) {
        (20, 0..10) => spell(year),
        (century, 0) => format!("{} hundred", spell(century)),
        (century, rest) => say_pairs(century, rest),
    }
}

fn say_pairs(first: u64, second: u64) -> String {
    format!("{} {}{}", spell(first), if second < 10 { "oh " } else { "" }, spell(second))
}

fn say_whole(number: &Number) -> String {
    let sign = if number.is_negative { "minus " } else { "" };
    let count = number.whole.parse().ok().filter(|_| !number.whole.starts_with('0'));
    format!("{sign}{}", count.map_or_else(|| spell_digits(&number.whole), spell))
}

fn say_number(number: &Number) -> String {
    match number.fraction.as_str() {
        "" => say_whole(number),
        fraction => format!("{} point {}", say_whole(number), spell_digits(fraction)),
    }
}

fn say_money(amount: &Number, currency: &Currency) -> String {
    let units =
        format!("{} {}", say_whole(amount), currency.unit[usize::from(amount.whole != "1")]);
    let small = |count| format!("{} {}", spell(count), currency.hundredth[usize::from(count != 1)]);
    match amount.hundredths() {
        None => format!("{} {}", say_number(amount), currency.unit[1]),
        Some(0) => units,
        Some(count) if amount.whole == "0" && !amount.is_negative => small(count),
        Some(count) => format!("{units} and {}", small(count)),
    }
}

fn say_time(time: Time) -> String {
    let face = if time.minute == 0 { spell(time.hour) } else { say_pairs(time.hour, time.minute) };
    match time.meridiem {
        Some(meridiem) => format!("{face} {}", meridiem.letters()),
        None if time.minute == 0 => format!("{face} o'clock"),
        None => face,
    }
}
