//! Text as eSpeak must see it, to say what a caller would.

use std::sync::LazyLock;

use fancy_regex::Regex;

use crate::text::{speakable, speakable_in_any_language};

/// Patterns and their replacements, in any language.
const MARKS: &[(&str, &str)] = &[
    // eSpeak reads an emoji's name aloud.
    (r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\u{fe0f}\u{200d}]", " "),
    // The voices know no dash or ellipsis, and would run through the pause.
    (r"\s*(—|…|\s–\s)\s*", ", "),
];

const ENGLISH: &[(&str, &str)] = &[
    // eSpeak would spell these out.
    (r"\bPIN\b", "pin"),
    (r"(?i)\bm+[- ]?hm+\b", "um-hum"),
    (r"\b(Mm|mmm)m*\b", "hmm"),
    // It would run the letters of "S-M-A-R-T" together.
    (r"(?<=\b[A-Za-z])-(?=[A-Za-z]\b)", " "),
    // It takes the letters A and I for words, and gives them no stress. Brackets hold phonemes.
    (r"(?<=[\w,] )A\b(?!['’.]\w)|\bA(?=,? (?:[A-Z]|DIGIT)\b)", "[['eI]]"),
    (r"(?<=\b[b-z] )a(?= [a-z]\b)|(?<=\b[a-z] [a-z] )a\b", "[['eI]]"),
    (r"(?<=[\]A-Z] )I\b(?!['’.]\w)|\bI(?= (?:\[|[A-Z]\b|DIGIT\b))", "[['aI]]"),
];
const DIGIT: &str = "(?:zero|one|two|three|four|five|six|seven|eight|nine)";

type Rules = LazyLock<Vec<(Regex, &'static str)>>;

fn compiled(rules: &[(&str, &'static str)]) -> Vec<(Regex, &'static str)> {
    let regex = |old: &str| Regex::new(&old.replace("DIGIT", DIGIT)).expect("a valid pattern");
    rules.iter().map(|&(old, new)| (regex(old), new)).collect()
}

fn apply(rules: &Rules, text: &str) -> String {
    rules.iter().fold(text.into(), |text, (old, new)| old.replace_all(&text, *new).into_owned())
}

fn with_plain_marks(text: &str) -> String {
    static RULES: Rules = LazyLock::new(|| compiled(MARKS));
    apply(&RULES, text)
}

pub(super) fn in_any_language(text: &str) -> String {
    with_plain_marks(&speakable_in_any_language(text))
}

pub(super) fn in_english(text: &str) -> String {
    static RULES: Rules = LazyLock::new(|| compiled(ENGLISH));
    with_plain_marks(&apply(&RULES, &speakable(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn murmurs_emoji_and_dashes_are_said_as_a_caller_would() {
        assert_eq!(in_english("Mm-hmm, mhm. Mmm, my PIN"), "um-hum, um-hum. hmm, my pin");
        assert_eq!(in_any_language("Sí — no👍🏽").trim(), "Sí, no");
    }

    #[test]
    fn a_and_i_are_letters_in_a_code_and_words_elsewhere() {
        for (typed, respelt) in [
            ("4A7B", "four [['eI]] seven B"),
            ("A4I7", "[['eI]] four [['aI]] seven"),
            ("AIXQ", "[['eI]] [['aI]] X Q"),
            ("S-A-M or s-a-m", "S [['eI]] M or s [['eI]] m"),
            ("Seat 12A, please", "Seat twelve [['eI]], please"),
        ] {
            assert_eq!(in_english(typed), respelt);
        }
        let words = "A table. I think it's a T-shirt I'd like, in the U.S.A. A lot.";
        assert_eq!(in_english(words), words);
    }
}
