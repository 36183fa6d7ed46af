//! Dates: "March 15th, 2025", "the fifteenth of March", "15. März", "2025-03-15", "3/15/25".

use std::ops::Range;

use super::{number, time};
use crate::text::cardinal::{self, Spelled};
use crate::text::lexeme::{Lexeme, close_word, is_among, is_hyphen};
use crate::text::locale::{Language, Locale};
use crate::text::vocabulary::Vocabulary;
use crate::text::{foreign_cardinal, unit};

pub(in crate::text) const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
pub(super) const YEARS: Range<u64> = 1_800..2_200;
/// Short names of months that are not their first three letters.
const SHORT_MONTHS: [(&str, u64); 7] =
    [("janv", 1), ("janner", 1), ("fevr", 2), ("mrz", 3), ("maerz", 3), ("juil", 7), ("sept", 9)];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::text) struct Date {
    /// Under 100 if the century was left out.
    pub year: Option<u64>,
    pub month: u64,
    pub day: u64,
}

/// The date that `words`, which are lexemes of `text`, start with.
pub(super) fn read(text: &str, words: &[Lexeme], locale: Locale) -> Option<(Date, usize)> {
    let reader = Reader { text, words, locale };
    let is_real =
        |(date, _): &(Date, usize)| (1..=12).contains(&date.month) && (1..=31).contains(&date.day);
    [Reader::iso, Reader::day_first, Reader::month_first, Reader::in_numbers]
        .into_iter()
        .find_map(|form| form(&reader).filter(is_real))
}

/// Its methods take the index of a lexeme, and return a value with the index after it.
struct Reader<'a> {
    text: &'a str,
    words: &'a [Lexeme<'a>],
    locale: Locale,
}

impl Reader<'_> {
    fn iso(&self) -> Option<(Date, usize)> {
        let year = self.digits(0, 4..5).filter(|year| YEARS.contains(year))?;
        let (month, day) = (self.digits(1, 1..3)?, self.digits(2, 1..3)?);
        (is_date_mark(self.gap(1)) && self.gap(1) == self.gap(2))
            .then_some((Date { year: Some(year), month, day }, 3))
    }

    fn day_first(&self) -> Option<(Date, usize)> {
        let day = self.small(0)?;
        let of = match [0, 1].map(|ahead| close_word(self.words, day.length + ahead)) {
            ["day", "of"] => 2,
            ["of" | "de", _] => 1,
            _ => 0,
        };
        let at = day.length + of;
        let is_german = self.locale.language == Language::German;
        let is_joined = self.words.get(at)?.is_close() || is_german && self.gap(at).trim() == ".";
        // Germans also say the month's number: "am fünfzehnten dritten".
        let numbered = || self.small(at).filter(|it| is_german && day.is_ordinal && it.is_ordinal);
        let named = self.month(at).map(|month| (month, at + 1));
        let (month, end) = named.or_else(|| numbered().map(|it| (it.value, it.length)))?;
        // "A table for 4 March 15th", "the first may be late".
        let has_own_day =
            self.day_after_month(at).is_some_and(|it| it.is_ordinal || !day.is_ordinal);
        let is_verb = self.source(at) == "may"
            && close_word(self.words, end).starts_with(char::is_alphabetic);
        let is_doubtful = of == 0 && self.is_english() && (has_own_day || is_verb);
        (is_joined && !is_doubtful).then(|| self.with_year(month, day.value, end))
    }

    fn month_first(&self) -> Option<(Date, usize)> {
        // Elsewhere "mar." before a number is a Tuesday.
        let month =
            self.month(0).filter(|_| self.is_english() || self.words[0].folded.len() > 3)?;
        let day = self.day_after_month(0)?;
        Some(self.with_year(month, day.value, day.length))
    }

    fn day_after_month(&self, month: usize) -> Option<Spelled> {
        let at = month + 1 + usize::from(close_word(self.words, month + 1) == "the");
        let day = self.small(at).filter(|day| (1..=31).contains(&day.value))?;
        let is_joined = match self.gap(at).trim() {
            "." => self.words[month].folded.len() <= 4,
            "," => day.is_ordinal,
            _ => self.words[at].is_close(),
        };
        let starts_year = self.full_year(at).is_some() && self.full_year(day.length).is_none();
        let is_other_value = !day.is_ordinal && (starts_year || self.goes_on(day.length));
        (is_joined && !is_other_value).then_some(day)
    }

    /// "3/15/2025", "15.03.", "three fifteen twenty twenty-five".
    fn in_numbers(&self) -> Option<(Date, usize)> {
        let first = self.small(0).filter(|first| !first.is_ordinal)?;
        let second = self.small(first.length).filter(|second| !second.is_ordinal)?;
        let (mark, end) = (self.gap(first.length), second.length);
        if mark != " " && (!is_date_mark(mark) || self.gap(0) == mark) {
            return None;
        }
        let has_year = self.gap(end) == mark || mark == " " && self.gap(end) == ", ";
        let short_year = || {
            let is_last = self.gap(end + 1) != mark && mark != " ";
            self.digits(end, 2..3).filter(|_| is_last).map(|year| (year, end + 1))
        };
        let year = self.full_year(end).or_else(short_year).filter(|_| has_year);
        let is_day_first = self.locale.is_day_first || mark == ".";
        let (mut day, mut month) = (first.value, second.value);
        if !is_day_first {
            (day, month) = (month, day);
        }
        if let Some((year, end)) = year {
            let (day, month) = if month > 12 { (month, day) } else { (day, month) };
            return Some((Date { year: Some(year), month, day }, end));
        }
        let after = &self.text[self.words[end - 1].span.end..];
        let is_marked = match mark {
            "/" => match (self.source(0), self.source(end - 1)) {
                ("24", "7") => false,
                // "1/2 tablet".
                ("1", "2" | "4") | ("3", "4") => matches!(close_word(self.words, end), "" | "at"),
                _ => !after.starts_with('/'),
            },
            "." => self.locale.language == Language::German && after.starts_with('.'),
            _ => false,
        };
        (is_marked && !self.goes_on(end)).then_some((Date { year: None, month, day }, end))
    }

    fn with_year(&self, month: u64, day: u64, end: usize) -> (Date, usize) {
        let at = end + usize::from(is_among(close_word(self.words, end), "of in de del"));
        let short = || {
            let year = self.whole(at).filter(|year| year.value < 100 && !year.is_ordinal)?;
            let is_last = close_word(self.words, year.length).is_empty();
            let has_two_digits = year.value >= 10 || self.digits(at, 2..3).is_some();
            (is_last && has_two_digits && !self.goes_on(year.length) && !self.gap(at).contains('.'))
                .then_some((year.value, year.length))
        };
        // "March 15-18" is two days.
        let is_range = self.gap(at).contains(|c| is_hyphen(c) || c == '–');
        let year = self.full_year(at).or_else(|| short().filter(|_| !is_range));
        (Date { year: year.map(|(year, _)| year), month, day }, year.map_or(end, |(_, end)| end))
    }

    fn full_year(&self, at: usize) -> Option<(u64, usize)> {
        let rest = self.words.get(at..).filter(|rest| !rest.is_empty())?;
        let (year, end) = if rest[0].is_digits() || !self.is_english() {
            self.whole(at).map(|year| (year.value, year.length))?
        } else {
            let (year, length) = number::read_in_string(rest, false)?;
            (year.integer()?, at + length)
        };
        YEARS.contains(&year).then_some((year, end))
    }

    /// Whether the number that ends before `at` is part of a time, a decimal or a quantity.
    fn goes_on(&self, at: usize) -> bool {
        let next = close_word(self.words, at);
        matches!(self.gap(at), ":" | "." | ",") && self.digits(at, 1..4).is_some()
            || self.is_english() && time::meridiem(&self.words[at..]).is_some()
            || is_among(next, "oclock uhr %")
            || unit::is_surely_named(next)
    }

    fn month(&self, at: usize) -> Option<u64> {
        let word = self.words.get(at)?.folded.as_str();
        let is_it = |name: &str| name == word || word.len() == 3 && name.starts_with(word);
        let own = Vocabulary::of(self.locale.language)
            .and_then(|vocabulary| vocabulary.months.split(' ').position(is_it));
        let short = || SHORT_MONTHS.iter().find(|(name, _)| *name == word).map(|&(_, month)| month);
        let index = own.or_else(|| MONTHS.into_iter().position(is_it));
        index.map(|index| index as u64 + 1).or_else(short)
    }

    /// A day or a month's number: "5", "05", "5th", "1er", "oh five", "fifth".
    fn small(&self, at: usize) -> Option<Spelled> {
        let Some(value) = self.digits(at, 1..3) else {
            let first = self.words.get(at).filter(|first| !first.is_digits())?;
            return self.whole(at + usize::from(is_among(&first.folded, "oh zero")));
        };
        let is_ordinal = matches!(self.gap(at + 1), "" | ".")
            && (self.words.get(at + 1))
                .is_some_and(|ending| is_among(&ending.folded, "st nd rd th er ro o °"));
        Some(Spelled { value, is_ordinal, length: at + 1 + usize::from(is_ordinal) })
    }

    /// A whole number, whose `length` counts from the first of all the words.
    fn whole(&self, at: usize) -> Option<Spelled> {
        let rest = self.words.get(at..)?;
        let number = match self.digits(at, 1..5) {
            Some(value) => Spelled { value, is_ordinal: false, length: 1 },
            None if self.is_english() => cardinal::read(rest)?,
            None => foreign_cardinal::read(rest, self.locale.language)?,
        };
        Some(Spelled { length: at + number.length, ..number })
    }

    fn digits(&self, at: usize, count: Range<usize>) -> Option<u64> {
        self.words.get(at).filter(|word| count.contains(&word.folded.len()))?.folded.parse().ok()
    }

    fn gap(&self, at: usize) -> &str {
        self.words.get(at).map_or("", |word| word.gap)
    }

    fn source(&self, at: usize) -> &str {
        &self.text[self.words[at].span.clone()]
    }

    fn is_english(&self) -> bool {
        Vocabulary::of(self.locale.language).is_none()
    }
}

fn is_date_mark(gap: &str) -> bool {
    gap.strip_prefix(|c| is_hyphen(c) || c == '/' || c == '.') == Some("")
}
