//! Parts a code into its letters and digits, so that a voice spells it: `4A7B`, `XKAEMO`.

use super::soundable::is_soundable;

/// Straight after one of these words, capitals are a code even if they could be a word.
const CODE_NOUNS: &str = "code confirmation id locator number plate pnr reference serial \
    código codigo localizador référence nummer buchungsnummer";
/// These may come between.
const LINKING_WORDS: &str = "is was it s reads es est ist lautet";
/// The length of an airline's booking code. Shorter capitals are more often a word.
const SHORTEST_SOUNDABLE_CODE: usize = 6;
/// Endings that belong to the number before them.
const NUMBER_ENDINGS: [&str; 7] = ["st", "nd", "rd", "th", "am", "pm", "s"];

/// `text` with a space between the characters of each code. `say_digits` writes out its digits.
pub(super) fn spelt(text: &str, say_digits: fn(&str) -> String) -> String {
    let mut spoken = String::with_capacity(text.len());
    let mut is_announced = false;
    for piece in runs(text, char::is_alphanumeric) {
        if !piece.starts_with(char::is_alphanumeric) {
            spoken.push_str(piece);
            is_announced &= !piece.contains(['.', '!', '?']);
            continue;
        }
        let code = piece.is_ascii().then(|| code(piece, is_announced, say_digits));
        spoken.push_str(code.flatten().as_deref().unwrap_or(piece));
        let word = piece.to_lowercase();
        let is_among = |words: &str| words.split(' ').any(|it| it == word);
        is_announced = is_among(CODE_NOUNS) || (is_announced && is_among(LINKING_WORDS));
    }
    spoken
}

/// The spelling of `word`, if it is a code.
fn code(word: &str, is_announced: bool, say_digits: fn(&str) -> String) -> Option<String> {
    let parts = Vec::from_iter(runs(word, |character| character.is_ascii_digit()));
    let is_code = match parts[..] {
        [only] => is_capitals(only) && are_a_code(only, is_announced),
        // A count with its ending or unit: "21st", "800mg".
        [count, ending] if is_digits(count) => {
            !NUMBER_ENDINGS.iter().any(|it| it.eq_ignore_ascii_case(ending))
                && (is_capitals(ending) || ending == "a")
        }
        // A word with a number, "SAVE20", is read as it stands.
        [letters, _] => !is_word_in_code(letters, 4),
        _ => true,
    };
    let say = |part: &&str| match part {
        // "B12" and "seat 14C" hold a number.
        _ if is_digits(part) && parts.len() == 2 && part.len() <= 2 => (*part).to_owned(),
        _ if is_digits(part) => say_digits(part),
        _ if is_word_in_code(part, usize::MAX) => (*part).to_owned(),
        _ => spaced(&part.to_ascii_uppercase()),
    };
    is_code.then(|| Vec::from_iter(parts.iter().map(say)).join(" "))
}

fn are_a_code(capitals: &str, is_announced: bool) -> bool {
    match capitals.len() {
        // eSpeak spells these by itself, and "PM" and "MRS" have readings of their own.
        ..=3 if !capitals.contains(['A', 'E', 'I', 'O', 'U', 'Y']) => false,
        SHORTEST_SOUNDABLE_CODE.. if is_announced => true,
        _ => !is_soundable(capitals),
    }
}

/// Whether letters beside digits are a word. In capitals, it takes `fewest_capitals`.
fn is_word_in_code(letters: &str, fewest_capitals: usize) -> bool {
    letters.len() >= if is_capitals(letters) { fewest_capitals } else { 3 } && is_soundable(letters)
}

/// "0245" becomes "0 2 4 5".
pub(super) fn spaced(characters: &str) -> String {
    Vec::from_iter(characters.chars().map(String::from)).join(" ")
}

/// `text` in stretches whose characters all pass `test`, or all fail it.
pub(super) fn runs(mut text: &str, test: fn(char) -> bool) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let passes = test(text.chars().next()?);
        let (run, rest) = text.split_at(text.find(|it| test(it) != passes).unwrap_or(text.len()));
        text = rest;
        Some(run)
    })
}

fn is_digits(run: &str) -> bool {
    run.starts_with(|character: char| character.is_ascii_digit())
}

fn is_capitals(run: &str) -> bool {
    run.bytes().all(|byte| byte.is_ascii_uppercase())
}
