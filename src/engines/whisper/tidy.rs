//! What Whisper writes that nobody said.

use std::sync::LazyLock;

use fancy_regex::Regex;

use crate::text::has_words;

/// Drops notes such as "[BLANK_AUDIO]" and "(water running)". The "(415)" of a number stays.
pub(super) fn without_annotations(text: &str) -> String {
    static ANNOTATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[[^\]]*\]|\([^)\d]*\)|（[^）\d]*）|\*[^*\d]*\*|[♪♫]|>>")
            .expect("a valid pattern")
    });
    let text = ANNOTATION.replace_all(text, " ").split_whitespace().collect::<Vec<_>>().join(" ");
    if has_words(&text) { text } else { String::new() }
}

/// Whether the text ends by saying the same words twice over, as a loop does.
pub(super) fn repeats_itself(text: &str) -> bool {
    let text = text.to_lowercase();
    let words =
        Vec::from_iter(text.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()));
    (1..=words.len() / 2).any(|length| {
        let (before, last) = words.split_at(words.len() - length);
        before.ends_with(last)
    })
}

/// Says once what a decoder that ran out of tokens was saying over and over.
pub(super) fn without_loop(text: &str) -> String {
    let words = Vec::from_iter(text.split(' '));
    // The last word may have been cut short.
    let whole = &words[..words.len() - 1];
    let echoes = |period: usize| {
        (period..whole.len()).rev().take_while(|&at| whole[at] == whole[at - period]).count()
    };
    match (1..=whole.len() / 3).find(|&period| echoes(period) >= 2 * period) {
        Some(period) => whole[..whole.len() - echoes(period)].join(" "),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn annotations_go_and_an_area_code_stays() {
        assert_eq!(without_annotations(" [BLANK_AUDIO] (water running). *sighs* ♪"), "");
        assert_eq!(without_annotations(" >> Call (415) 555 [beep] now."), "Call (415) 555 now.");
    }

    #[test]
    fn a_loop_is_said_once_and_other_text_is_kept() {
        assert_eq!(without_loop("So it is. it is. it is. it is. i"), "So it is.");
        assert_eq!(without_loop("a very very long text"), "a very very long text");
        assert_eq!(without_loop(""), "");
    }

    #[test]
    fn a_repeated_ending_is_noticed() {
        assert!(repeats_itself("Yes. yes"));
        assert!(repeats_itself("Well, it is Berlin. It is Berlin."));
        assert!(!repeats_itself("It is what it is."));
    }
}
