//! Takes Markdown's marks out of a text. A symbol that marks nothing, as in "dial *67", stays.

use std::sync::LazyLock;

use fancy_regex::Regex;

/// Patterns and their replacements, in order.
const MARKS: &[(&str, &str)] = &[
    // Fences and rules, then quotes and headings.
    (r"(?m)^[ \t]*(?:```\w*|[-*_=]{3,})[ \t\r]*$", ""),
    (r"(?m)^[ \t]*(?:>[ \t]+)*(?:#{1,6}[ \t]+(?=\D))?", ""),
    // A list's items are parted by a pause.
    (r"(?<=\w)\s*\n[-*+•][ \t]+", ", "),
    (r"(?m)^[-*+•][ \t]+", ""),
    (r"!?\[([^\[\]\n]+)\]\([^()\s]+\)", "$1"),
    (r"\*{2,3}(?=[^\s*])|(?<=[^\s*])\*{2,3}(?!\*)|~~|`", ""),
    (r"(?<![\w*])\*([^\s*](?:[^*]*[^\s*])?)\*(?![\w*])", "$1"),
    (r"(?<!\w)_{1,3}([^\s_](?:[^_]*[^\s_])?)_{1,3}(?![\w@])", "$1"),
];

pub(super) fn without_markdown(text: &str) -> String {
    static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        MARKS.iter().map(|&(old, new)| (Regex::new(old).expect("a valid pattern"), new)).collect()
    });
    RULES.iter().fold(text.into(), |text: String, (old, new)| {
        // A search gives up only on a text that is made to stall it.
        old.try_replacen(&text, 0, *new).map(String::from).unwrap_or(text)
    })
}
