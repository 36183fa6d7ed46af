//! Text as eSpeak must see it, to say what a caller would.

use std::sync::LazyLock;

use fancy_regex::Regex;

/// Patterns and their replacements, in any language.
const MARKS: &[(&str, &str)] = &[
    // eSpeak reads an emoji's name aloud.
    (r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\u{fe0f}\u{200d}]", " "),
    // The voices know no dash or ellipsis, and would run through the pause.
    (r"\s*(—|…|\s–\s)\s*", ", "),
];

/// Words that eSpeak would spell out.
const ENGLISH: &[(&str, &str)] =
    &[(r"\bPIN\b", "pin"), (r"(?i)\bm+[- ]?hm+\b", "um-hum"), (r"\b(Mm|mmm)m*\b", "hmm")];

type Rules = LazyLock<Vec<(Regex, &'static str)>>;

fn compiled(rules: &[(&str, &'static str)]) -> Vec<(Regex, &'static str)> {
    rules.iter().map(|&(old, new)| (Regex::new(old).expect("a valid pattern"), new)).collect()
}

fn apply(rules: &Rules, text: &str) -> String {
    rules.iter().fold(text.into(), |text, (old, new)| old.replace_all(&text, *new).into_owned())
}

pub(super) fn in_any_language(text: &str) -> String {
    static RULES: Rules = LazyLock::new(|| compiled(MARKS));
    apply(&RULES, text)
}

pub(super) fn in_english(text: &str) -> String {
    static RULES: Rules = LazyLock::new(|| compiled(ENGLISH));
    in_any_language(&apply(&RULES, &crate::text::speakable(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn murmurs_emoji_and_dashes_are_said_as_a_caller_would() {
        assert_eq!(in_english("Mm-hmm, mhm. Mmm, my PIN"), "um-hum, um-hum. hmm, my pin");
        assert_eq!(in_any_language("Sí — no👍🏽").trim(), "Sí, no");
    }
}
