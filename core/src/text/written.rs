//! Whether written text holds a phrase: exactly, or however its characters are encoded.

use super::encoding::{is_invisible, plainly_encoded, readings};
use super::plain::has_words;
use super::substring::occurrences;

/// Pipecat's rule for text that the bot sent: only spacing is ignored.
pub fn contains_verbatim(text: &str, needle: &str) -> bool {
    single_spaced(text).contains(&single_spaced(needle))
}

/// The rule of `text_excludes` on the bot's own text: [`contains_verbatim`], or the same in another
/// letter case or encoding. Nothing is compared by value.
pub fn mentions_written(text: &str, needle: &str) -> bool {
    let plain = single_spaced(&plainly_encoded(needle));
    if contains_verbatim(text, needle) {
        true
    } else if has_words(&plain) && has_words(needle) {
        readings(text).any(|text| holds_in_any_case(&single_spaced(&text), &plain))
    } else {
        // A needle such as a curly quote or a no-break hyphen forbids that very form.
        let is_plain = plain == single_spaced(&needle.replace(is_invisible, ""));
        // A long dash is another mark than the `-` of a list.
        let text = text.replace(['–', '—', '―'], " ");
        is_plain && !plain.is_empty() && contains_verbatim(&plainly_encoded(&text), &plain)
    }
}

/// A needle with capitals may be an acronym or a name, so in another case it must start a word,
/// and if it is short, end one: `PIN` is in "your pin" and "pins", and not in "shopping" or "pink".
fn holds_in_any_case(text: &str, needle: &str) -> bool {
    let (lower_text, lower_needle) = (lower_case(text), lower_case(needle));
    if !needle.contains(char::is_uppercase) {
        return lower_text.contains(&lower_needle);
    }
    let is_inside_word = |at: usize| {
        let (before, after) = lower_text.split_at(at);
        before.ends_with(char::is_lowercase) && after.starts_with(char::is_lowercase)
    };
    let length = needle.chars().count();
    let may_end = |at: usize| match length {
        // "As" and "is" are no plurals.
        ..3 => !is_inside_word(at),
        3..5 => !is_inside_word(at) || lower_text[at..].starts_with('s') && !is_inside_word(at + 1),
        5.. => true,
    };
    text.contains(needle)
        || occurrences(&lower_text, &lower_needle)
            .any(|found| !is_inside_word(found.start) && may_end(found.end))
}

/// Going through upper case folds ß to ss and a final sigma to a plain one.
fn lower_case(text: &str) -> String {
    let upper = text.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
    // Turkish İ leaves its dot behind.
    upper.flat_map(char::to_lowercase).collect::<String>().replace("i\u{307}", "i")
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().flat_map(|word| [" ", word]).skip(1).collect()
}
