//! Times of day: "15:30 Uhr", "halb vier", "15h30", "las tres y media de la tarde".

use super::{number, phrase};
use crate::text::lexeme::{Lexeme, close_word, is_among};
use crate::text::locale::Language;
use crate::text::unit;
use crate::text::value::time::{self, Meridiem, Reading, Time};
use crate::text::value::token::Token;
use crate::text::vocabulary::Vocabulary;

struct ClockTime {
    hour: u64,
    /// Negative before the hour.
    minutes: i64,
    length: usize,
    /// False for words that may be something else: "deux heures" is also two hours.
    is_certain: bool,
}

pub(super) fn read(
    words: &[Lexeme],
    previous: Option<&Token>,
    vocabulary: &Vocabulary,
    reading: Reading,
) -> Option<(Time, usize)> {
    let is_spanish = vocabulary.language == Language::Spanish;
    let ClockTime { hour, minutes, mut length, mut is_certain } = in_digits(words, vocabulary)
        .or_else(|| before_hour(words, vocabulary))
        .or_else(|| after_hour(words, vocabulary))
        .or_else(|| after_las(words, previous, vocabulary).filter(|_| is_spanish))?;
    let rest = &words[length..];
    let says = |phrases| phrase::leading(rest, phrases).is_some();
    // "Am" is a German word.
    let meridiem = if let Some((meridiem, taken)) = time::meridiem(rest).filter(|_| is_spanish) {
        (length, is_certain) = (length + taken, true);
        Some(meridiem)
    } else if says(vocabulary.morning) {
        Some(Meridiem::Am)
    } else if says(vocabulary.evening) {
        Some(if hour == 12 && says("de la noche") { Meridiem::Am } else { Meridiem::Pm })
    } else {
        None
    };
    if hour > 24 || minutes.abs() > 59 || !is_certain && reading != Reading::Clock {
        return None;
    }
    // German and French tell the time by 24 hours, and Spanish mostly by 12.
    let is_of_twelve = is_spanish && (1..=12).contains(&hour) && !words[0].folded.starts_with('0');
    let hour = match meridiem {
        Some(Meridiem::Am) if hour == 12 => 0,
        Some(Meridiem::Pm) if hour < 12 => hour + 12,
        _ => hour,
    };
    let since_midnight = (hour as i64 * 60 + minutes).rem_euclid(24 * 60) as u64;
    let (hour, minute) = (since_midnight / 60, since_midnight % 60);
    let half = if hour < 12 { Meridiem::Am } else { Meridiem::Pm };
    let meridiem = (meridiem.is_some() || !is_of_twelve).then_some(half);
    Some((Time { hour: (hour + 11) % 12 + 1, minute, meridiem }, length))
}

/// "15:30", "15.30 Uhr".
fn in_digits(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<ClockTime> {
    let [hour, minutes, rest @ ..] = words else { return None };
    let goes_on = rest.first().is_some_and(|next| next.gap == ".");
    if !matches!(minutes.gap, ":" | ".") || minutes.folded.len() != 2 || goes_on {
        return None;
    }
    let is_named = is_among(close_word(words, 2), vocabulary.oclock);
    Some(ClockTime {
        hour: hour.folded.parse().ok()?,
        minutes: minutes.folded.parse().ok()?,
        length: 2 + usize::from(is_named),
        is_certain: is_named || minutes.gap == ":",
    })
}

/// German's "halb vier", "Viertel nach drei", "zehn vor drei".
fn before_hour(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<ClockTime> {
    let (minutes, at) = if words[0].folded == "halb" {
        (-30, 1)
    } else {
        let quarter = (words[0].folded == "viertel").then_some((15, 1));
        let (count, length) = quarter.or_else(|| minutes(words, vocabulary))?;
        match close_word(words, length) {
            "nach" => (count, length + 1),
            "vor" => (-count, length + 1),
            _ => return None,
        }
    };
    let (hour, taken) = number::whole(&words[at..], vocabulary).filter(|_| words[at].is_close())?;
    let length = at + taken + usize::from(close_word(words, at + taken) == vocabulary.oclock);
    Some(ClockTime { hour, minutes, length, is_certain: true })
}

/// "15 Uhr", "fünfzehn Uhr dreißig", "trois heures et quart".
fn after_hour(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<ClockTime> {
    let (hour, length) = number::whole(words, vocabulary)?;
    if !is_among(close_word(words, length), vocabulary.oclock) {
        return None;
    }
    let past = past_hour(&words[length + 1..], vocabulary);
    let (minutes, taken) = past.unwrap_or_default();
    Some(ClockTime { hour, minutes, length: length + 1 + taken, is_certain: past.is_some() })
}

/// Spanish's "las tres", "las tres y diez". A phrase that a check names may leave out the "las".
fn after_las(
    words: &[Lexeme],
    previous: Option<&Token>,
    vocabulary: &Vocabulary,
) -> Option<ClockTime> {
    let is_announced = matches!(previous.and_then(Token::word), Some("las" | "la"));
    let (hour, length) = number::whole(words, vocabulary)?;
    let rest = &words[length..];
    let has_meridiem = time::meridiem(rest).is_some();
    let past = past_hour(rest, vocabulary);
    let next = close_word(rest, 0);
    // "Las tres personas" names no time.
    let is_bare = next.is_empty() && is_announced || is_among(next, "de del el");
    let is_time =
        has_meridiem || (is_announced || previous.is_none()) && (is_bare || past.is_some());
    let (minutes, taken) = past.unwrap_or_default();
    // "Entre las tres y cinco" may be a range, and "las tres en punto" is still three.
    let is_certain =
        is_announced && minutes != 0 && number::whole(&rest[1..], vocabulary).is_none();
    is_time.then_some(ClockTime { hour, minutes, length: length + taken, is_certain })
}

/// The minutes that follow an hour: "dreißig", "y media", "moins dix".
fn past_hour(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<(i64, usize)> {
    let mut parts = vocabulary.parts_of_hour.iter();
    let part = parts.find_map(|&(name, minutes)| Some((minutes, phrase::leading(words, name)?)));
    part.or_else(|| {
        let (sign, at) = match close_word(words, 0) {
            "" => return None,
            "y" => (1, 1),
            "menos" | "moins" => (-1, 1),
            _ => (1, 0),
        };
        let (minutes, length) = minutes(&words[at..], vocabulary)?;
        let after = close_word(words, at + length);
        let counts_another = unit::is_surely_named(after) || after == vocabulary.oclock;
        (!counts_another).then_some((sign * minutes, at + length))
    })
}

fn minutes(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<(i64, usize)> {
    let (count, length) = number::whole(words, vocabulary)?;
    let is_article = is_among(&words[0].folded, vocabulary.articles);
    (count < 60 && !is_article).then_some((count as i64, length))
}
