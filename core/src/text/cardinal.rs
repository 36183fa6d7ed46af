//! Whole numbers in English words, read and written.

use super::lexeme::Lexeme;

const SMALL: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const SCALES: [(&str, u64); 5] = [
    ("trillion", 1_000_000_000_000),
    ("billion", 1_000_000_000),
    ("million", 1_000_000),
    ("thousand", 1_000),
    ("hundred", 100),
];
const IRREGULAR_ORDINALS: [(&str, &str); 7] = [
    ("one", "first"),
    ("two", "second"),
    ("three", "third"),
    ("five", "fifth"),
    ("eight", "eighth"),
    ("nine", "ninth"),
    ("twelve", "twelfth"),
];

/// A number read from words.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spelled {
    pub value: u64,
    pub is_ordinal: bool,
    /// How many lexemes it took.
    pub length: usize,
}

/// The value of one number word.
pub(super) fn word_value(word: &str) -> Option<u64> {
    let position = |words: &[&str]| words.iter().position(|&known| known == word);
    let below_hundred = position(&SMALL).or_else(|| position(&TENS).map(|tens| (tens + 2) * 10));
    let scale = || SCALES.iter().find(|(name, _)| *name == word).map(|&(_, scale)| scale);
    below_hundred.map(|value| value as u64).or_else(scale)
}

fn single(lexeme: &Lexeme) -> Option<Spelled> {
    let word = lexeme.folded.as_str();
    let ordinal = || match IRREGULAR_ORDINALS.iter().find(|(_, ordinal)| *ordinal == word) {
        Some((cardinal, _)) => word_value(cardinal),
        None => match word.strip_suffix("ieth") {
            Some(stem) => word_value(&format!("{stem}y")),
            None => word_value(word.strip_suffix("th")?),
        },
    };
    let spelled = |is_ordinal| move |value| Spelled { value, is_ordinal, length: 1 };
    word_value(word).map(spelled(false)).or_else(|| ordinal().map(spelled(true)))
}

/// The number that `words` start with: "two thousand and twenty-first", "a hundred".
pub(super) fn read(words: &[Lexeme]) -> Option<Spelled> {
    read_below(words, u64::MAX)
}

/// Reads `head scale rest`, using only scales under `limit`, where head and rest use smaller ones.
fn read_below(words: &[Lexeme], limit: u64) -> Option<Spelled> {
    let mut number = leading(words, limit)?;
    while !number.is_ordinal {
        let Some(scale) = scale_at(words, number.length) else { break };
        if scale.value >= limit || !(1..scale.value).contains(&number.value) {
            break;
        }
        let Some(value) = number.value.checked_mul(scale.value) else { break };
        number = Spelled { value, length: number.length + 1, ..scale };
        if let Some(rest) = remainder(&words[number.length..], scale) {
            let value = value.saturating_add(rest.value);
            number = Spelled { value, length: number.length + rest.length, ..rest };
        }
    }
    Some(number)
}

/// A number under a hundred, or the one that "a hundred" and a bare "hundred" imply.
fn leading(words: &[Lexeme], limit: u64) -> Option<Spelled> {
    let one =
        |length| (limit == u64::MAX).then_some(Spelled { value: 1, is_ordinal: false, length });
    if words.first()?.folded == "a" {
        return scale_at(words, 1).and(one(1));
    }
    let first = single(&words[0])?;
    if first.value >= 100 {
        return one(0);
    }
    let takes_unit = first.value >= 20 && !first.is_ordinal;
    let unit = words.get(1).filter(|next| takes_unit && next.is_close()).and_then(single);
    Some(match unit {
        Some(unit @ Spelled { value: 1..=9, .. }) => {
            Spelled { value: first.value + unit.value, length: 2, ..unit }
        }
        _ => first,
    })
}

fn scale_at(words: &[Lexeme], index: usize) -> Option<Spelled> {
    let word = words.get(index).filter(|word| index == 0 || word.is_close())?;
    single(word).filter(|scale| scale.value >= 100)
}

/// What follows a scale word and belongs to the same number.
fn remainder(words: &[Lexeme], scale: Spelled) -> Option<Spelled> {
    let first = words.first().filter(|_| !scale.is_ordinal)?;
    let and = usize::from(first.folded == "and");
    let rest = read_below(&words[and..], scale.value)?;
    let after_comma = first.gap == ", " && rest.value >= 100;
    // "One hundred and two hundred" is two numbers.
    let starts_another =
        scale_at(words, and + rest.length).is_some_and(|next| next.value == scale.value);
    let fits = (1..scale.value).contains(&rest.value) && words[and].is_close() | after_comma;
    (fits && (first.is_close() || after_comma) && !starts_another)
        .then_some(Spelled { length: and + rest.length, ..rest })
}

/// 121 is "one hundred twenty-one".
pub(super) fn spell(number: u64) -> String {
    let (head, joint, rest) = match SCALES.iter().find(|&&(_, scale)| number >= scale) {
        Some((name, scale)) => (format!("{} {name}", spell(number / scale)), ' ', number % scale),
        None if number < 20 => return SMALL[number as usize].to_owned(),
        None => (TENS[number as usize / 10 - 2].to_owned(), '-', number % 10),
    };
    if rest == 0 { head } else { format!("{head}{joint}{}", spell(rest)) }
}

/// 21 is "twenty-first".
pub(super) fn spell_ordinal(number: u64) -> String {
    let words = spell(number);
    let irregular = IRREGULAR_ORDINALS.iter().find_map(|(cardinal, ordinal)| {
        words.strip_suffix(cardinal).map(|head| format!("{head}{ordinal}"))
    });
    irregular.unwrap_or_else(|| match words.strip_suffix('y') {
        Some(stem) => format!("{stem}ieth"),
        None => format!("{words}th"),
    })
}

/// "024" is "zero two four".
pub(super) fn spell_digits(digits: &str) -> String {
    let words = digits.chars().filter_map(|digit| Some(SMALL[digit.to_digit(10)? as usize]));
    words.collect::<Vec<_>>().join(" ")
}

/// The "st" of 21st.
pub(super) fn ordinal_suffix(number: u64) -> &'static str {
    match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    }
}
