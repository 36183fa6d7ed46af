//! Numbers in digits or words: "1.250,5", "1 250", "dos coma cinco millones", "zweieinhalb".

use super::phrase;
use crate::text::foreign_cardinal;
use crate::text::lexeme::{Lexeme, close_word, is_among};
use crate::text::locale::Language;
use crate::text::value::number::Number;
use crate::text::vocabulary::Vocabulary;

const SCALES: &str = "mil mille tausend millon millones million millions millionen milliard \
    milliards milliarde milliarden";

/// One quantity. After another number, it may be a group of a phone number.
pub(super) fn read(
    words: &[Lexeme],
    vocabulary: &Vocabulary,
    after_number: bool,
) -> Option<(Number, usize)> {
    let (mut number, mut length) = if words.first()?.is_digits() {
        written(words, vocabulary.language, after_number)
    } else {
        spelled(words, vocabulary)?
    };
    if number.fraction.is_empty() {
        if let Some(taken) = phrase::leading(&words[length..], vocabulary.and_a_half) {
            (number.fraction, length) = ("5".to_owned(), length + taken);
        } else if is_among(close_word(words, length), vocabulary.decimal_marks) {
            let (fraction, taken) = decimals(&words[length + 1..], vocabulary);
            (number.fraction, length) = (fraction, length + if taken == 0 { 0 } else { taken + 1 });
        }
    }
    // Whole numbers in words have taken their own scale.
    if (words[0].is_digits() || !number.fraction.is_empty())
        && is_among(close_word(words, length), SCALES)
        && let Some((scale, taken)) = whole(&words[length..], vocabulary)
        && scale == 10_u64.pow(scale.ilog10())
    {
        number.scale_up(scale);
        length += taken;
    }
    Some((number, length))
}

/// A whole number, in one run of digits or in words.
pub(super) fn whole(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<(u64, usize)> {
    if words.first()?.is_digits() {
        return Some((words[0].folded.parse().ok()?, 1));
    }
    let spelled = foreign_cardinal::read(words, vocabulary.language)?;
    (!spelled.is_ordinal).then_some((spelled.value, spelled.length))
}

fn spelled(words: &[Lexeme], vocabulary: &Vocabulary) -> Option<(Number, usize)> {
    // German writes a number and its half as one word.
    let word = words[0].folded.as_str();
    let head = if word == "anderthalb" { Some("ein") } else { word.strip_suffix("einhalb") };
    if let Some(head) = head.filter(|head| !head.is_empty()) {
        let head = Lexeme { folded: head.to_owned(), span: words[0].span.clone(), gap: "" };
        return Some((Number::decimal(whole(&[head], vocabulary)?.0, "5"), 1));
    }
    whole(words, vocabulary).map(|(value, length)| (Number::decimal(value, ""), length))
}

/// What follows the decimal mark: "catorce", "null fünf", "14".
fn decimals(words: &[Lexeme], vocabulary: &Vocabulary) -> (String, usize) {
    if let Some(digits) = words.first().filter(|first| first.is_digits() && first.is_close()) {
        return (digits.folded.clone(), 1);
    }
    let is_decimal = |word: &&Lexeme| word.is_close() && !is_among(&word.folded, SCALES);
    let words = &words[..words.iter().take(12).take_while(is_decimal).count()];
    let (mut digits, mut length) = (String::new(), 0);
    while let Some((value, taken)) = whole(&words[length..], vocabulary) {
        digits += &value.to_string();
        length += taken;
    }
    (digits, length)
}

/// Digits with their thousands separators and decimal mark, in Europe's way or in Mexico's.
fn written(words: &[Lexeme], language: Language, after_number: bool) -> (Number, usize) {
    let group = |index: usize, mark: &str| {
        let word = words.get(index).filter(|word| word.gap == mark && word.is_digits());
        word.map(|word| word.folded.as_str())
    };
    let first = &words[0];
    let is_listed = |mark| after_number && first.gap == mark;
    let mark = words.get(1).map_or("", |second| second.gap);
    let is_spaced = mark.chars().count() == 1 && mark.trim().is_empty();
    // No amount has more groups, and a longer run is not to be searched again from each of them.
    let thousands = (1..6).map_while(|index| group(index, mark).filter(|it| it.len() == 3));
    let groups = Vec::from_iter([first.folded.as_str()].into_iter().chain(thousands));
    let whole = groups.concat();
    let is_grouped = match mark {
        _ if first.folded.len() > 3 || first.folded.starts_with('0') || is_listed(mark) => false,
        "." | "'" | "’" => true,
        "," => language == Language::Spanish || groups.len() > 2 || group(2, ".").is_some(),
        // "612 345 678" is a phone number, whose groups stay apart.
        _ => {
            let is_amount = whole.len() <= 8 || whole.ends_with("000");
            is_spaced && is_amount && !after_number && group(groups.len(), mark).is_none()
        }
    };
    let (whole, length) =
        if is_grouped { (whole, groups.len()) } else { (first.folded.clone(), 1) };
    // A mark that comes once is decimal; one that repeats parts a list.
    let fraction = [",", "."].into_iter().find_map(|mark| {
        group(length, mark).filter(|_| group(length + 1, mark).is_none() && !is_listed(mark))
    });
    (Number::decimal(whole, fraction.unwrap_or_default()), length + usize::from(fraction.is_some()))
}
