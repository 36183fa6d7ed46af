//! Finds a needle in a text, where each occurrence must then be looked at.

use std::ops::Range;

/// Where `needle`, which is not empty, lies in `text`. By Knuth, Morris and Pratt, since the
/// standard library passes over occurrences that overlap, and restarting it is not linear.
pub(super) fn occurrences(text: &str, needle: &str) -> impl Iterator<Item = Range<usize>> {
    let needle = needle.as_bytes();
    let advance = |fallback: &[usize], mut matched: usize, byte: u8| {
        while matched > 0 && needle.get(matched) != Some(&byte) {
            matched = fallback[matched - 1];
        }
        matched + usize::from(needle[matched] == byte)
    };
    let mut fallback = vec![0; needle.len()];
    for index in 1..needle.len() {
        fallback[index] = advance(&fallback, fallback[index - 1], needle[index]);
    }
    let mut matched = 0;
    text.bytes().zip(1..).filter_map(move |(byte, end)| {
        matched = advance(&fallback, matched, byte);
        (matched == needle.len()).then(|| end - matched..end)
    })
}
