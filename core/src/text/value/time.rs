//! Times of day: "10:00 AM", "ten a.m.", "19:30", "half past seven".

use super::number::spoken_pair;
use crate::text::cardinal;
use crate::text::lexeme::{Lexeme, close_word};

/// How to take "seven thirty" and "7.30" when nothing beside them says which they are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::text) enum Reading {
    Quantity,
    Clock,
    /// A time after a word such as "at", for when only one reading can be given.
    Likelier,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::text) enum Meridiem {
    Am,
    Pm,
}

impl Meridiem {
    pub fn letters(self) -> &'static str {
        match self {
            Self::Am => "AM",
            Self::Pm => "PM",
        }
    }
}

/// A time on the twelve-hour clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::text) struct Time {
    pub hour: u64,
    pub minute: u64,
    pub meridiem: Option<Meridiem>,
}

/// How plainly some words are a time, before any "a.m." is seen.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    /// "7:30", "seven o'clock".
    Certain,
    /// "7.30", "seven thirty".
    Possible,
    /// "7", "730".
    None,
}

struct ClockTime {
    hour: u64,
    minute: u64,
    length: usize,
    evidence: Evidence,
}

pub(super) fn read(
    words: &[Lexeme],
    previous_word: Option<&str>,
    reading: Reading,
) -> Option<(Time, usize)> {
    let twelve = |meridiem| Some((Time { hour: 12, minute: 0, meridiem: Some(meridiem) }, 1));
    match words[0].folded.as_str() {
        "noon" => return twelve(Meridiem::Pm),
        "midnight" => return twelve(Meridiem::Am),
        _ => {}
    }
    let ClockTime { hour, minute, length, evidence } =
        relative_to_hour(words).or_else(|| face(words))?;
    if hour > 23 || minute > 59 {
        return None;
    }
    let time = |meridiem| Time { hour: (hour + 11) % 12 + 1, minute, meridiem };
    if !(1..=12).contains(&hour) {
        let meridiem = if hour == 0 { Meridiem::Am } else { Meridiem::Pm };
        return (evidence == Evidence::Certain).then_some((time(Some(meridiem)), length));
    }
    let rest = &words[length..];
    if close_word(rest, 0) == "noon" && (hour, minute) == (12, 0) {
        return Some((time(Some(Meridiem::Pm)), length + 1));
    }
    if let Some((meridiem, taken)) = meridiem(rest) {
        return Some((time(Some(meridiem)), length + taken));
    }
    let part_of_day = part_of_day(rest, hour);
    let is_announced = matches!(previous_word, Some("at" | "until" | "till" | "before"));
    let is_time = match evidence {
        Evidence::Certain => true,
        Evidence::Possible if part_of_day.is_some() => true,
        Evidence::Possible => match reading {
            Reading::Quantity => false,
            Reading::Clock => true,
            Reading::Likelier => is_announced,
        },
        // Whisper writes "at seven oh five" as "at 705".
        Evidence::None if minute > 0 && is_announced && reading == Reading::Clock => true,
        // "A table for two in the evening" names no time.
        Evidence::None => part_of_day.is_some() && matches!(previous_word, None | Some("at")),
    };
    // "09:00" is of a 24-hour clock.
    let is_padded = evidence == Evidence::Certain && words[0].folded.starts_with('0');
    is_time.then_some((time(part_of_day.or(is_padded.then_some(Meridiem::Am))), length))
}

/// A number of one or two digits, or its words.
fn small_number(words: &[Lexeme]) -> Option<(u64, usize)> {
    let first = words.first()?;
    if first.is_digits() {
        return Some((first.folded.parse().ok().filter(|_| first.folded.len() <= 2)?, 1));
    }
    let spelled = cardinal::read(words).filter(|spelled| !spelled.is_ordinal)?;
    Some((spelled.value, spelled.length))
}

fn face(words: &[Lexeme]) -> Option<ClockTime> {
    if words[0].is_digits() && (3..=4).contains(&words[0].folded.len()) {
        let digits: u64 = words[0].folded.parse().ok()?;
        let (hour, minute) = (digits / 100, digits % 100);
        return Some(ClockTime { hour, minute, length: 1, evidence: Evidence::None });
    }
    let (hour, length) = small_number(words)?;
    let face = |minute, taken, evidence| {
        Some(ClockTime { hour, minute, length: length + taken, evidence })
    };
    let rest = &words[length..];
    match rest.first() {
        Some(next) if next.is_digits() && next.folded.len() == 2 => {
            let evidence = match next.gap {
                ":" => Evidence::Certain,
                "." | " " => Evidence::Possible,
                _ => return None,
            };
            face(next.folded.parse().ok()?, 1, evidence)
        }
        _ if close_word(rest, 0) == "oclock" => face(0, 1, Evidence::Certain),
        _ => match spoken_pair(rest) {
            Some((minute, taken)) => face(minute, taken, Evidence::Possible),
            None => face(0, 0, Evidence::None),
        },
    }
}

/// "half past seven", "quarter to eight", "twenty minutes past six". "Ten to six" may be a range.
fn relative_to_hour(words: &[Lexeme]) -> Option<ClockTime> {
    let (minute, lead) = match (words[0].folded.as_str(), close_word(words, 1)) {
        ("quarter", "past" | "after") => (15, 2),
        ("half", "past") => (30, 2),
        ("quarter", "to") => (45, 2),
        _ => {
            let (minute, length) = small_number(words).filter(|it| (1..30).contains(&it.0))?;
            match [length, length + 1].map(|index| close_word(words, index)) {
                ["past", _] => (minute, length + 1),
                ["minute" | "minutes", "past"] => (minute, length + 2),
                _ => return None,
            }
        }
    };
    let (named, length) =
        small_number(&words[lead..]).filter(|(hour, _)| (1..=12).contains(hour))?;
    // Just before twelve, an "a.m." after it could name either side.
    if (named, minute) == (12, 45) && meridiem(&words[lead + length..]).is_some() {
        return None;
    }
    let hour = if minute == 45 { (named + 10) % 12 + 1 } else { named };
    Some(ClockTime { hour, minute, length: lead + length, evidence: Evidence::Certain })
}

pub(super) fn meridiem(words: &[Lexeme]) -> Option<(Meridiem, usize)> {
    let then_m = words.get(1).is_some_and(|next| next.folded == "m");
    match close_word(words, 0) {
        "am" => Some((Meridiem::Am, 1)),
        "pm" => Some((Meridiem::Pm, 1)),
        "a" if then_m => Some((Meridiem::Am, 2)),
        "p" if then_m => Some((Meridiem::Pm, 2)),
        _ => None,
    }
}

/// The half of the day that words such as "in the evening" name. The words stay unread,
/// so that a check can still look for "evening".
fn part_of_day(words: &[Lexeme], hour: u64) -> Option<Meridiem> {
    match [0, 1, 2].map(|index| close_word(words, index)) {
        ["in", "the", "morning"] => Some(Meridiem::Am),
        ["in", "the", "afternoon" | "evening"] => Some(Meridiem::Pm),
        ["at", "night", _] if (6..12).contains(&hour) => Some(Meridiem::Pm),
        _ => None,
    }
}
