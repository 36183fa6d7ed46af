//! The words of a criterion that a recognizer may not know.

/// A shorter word in lower case is hardly ever a drug or a brand.
const FEWEST_LETTERS_IF_RARE: usize = 6;
const QUOTES: [(char, char); 5] = [('"', '"'), ('“', '”'), ('«', '»'), ('\'', '\''), ('‘', '’')];

/// What a criterion quotes, and its names, codes and addresses.
pub fn names_in(criterion: &str) -> Vec<&str> {
    let mut names = quotations(criterion);
    let mut opens_sentence = true;
    for written in criterion.split_whitespace() {
        let word = bare(written);
        let is_name = word.chars().skip(usize::from(opens_sentence)).any(char::is_uppercase);
        let is_code = word.contains(char::is_alphabetic) && word.contains(char::is_numeric);
        if word.chars().count() >= 3 && (is_name || is_code || word.contains('@')) {
            names.push(word);
        }
        // A full stop after a short capitalised word ends a title, as in "Dr. Okafor".
        let is_title = word.len() <= 4 && word.starts_with(char::is_uppercase);
        opens_sentence = written.ends_with(['.', '?', '!']) && !is_title;
    }
    names
}

/// The long words of a criterion, among which is any name that it writes in lower case.
pub fn long_words_in(criterion: &str) -> impl Iterator<Item = &str> {
    criterion.split_whitespace().map(bare).filter(|word| {
        word.chars().count() >= FEWEST_LETTERS_IF_RARE && word.chars().all(char::is_alphabetic)
    })
}

fn bare(written: &str) -> &str {
    let word = written.trim_matches(|it: char| !it.is_alphanumeric());
    word.strip_suffix("'s").or(word.strip_suffix("’s")).unwrap_or(word)
}

fn quotations(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for (opening, closing) in QUOTES {
        let mut rest = text;
        while let Some((before, after)) = rest.split_once(opening) {
            rest = after;
            // An apostrophe follows a letter, and opens nothing.
            if !before.ends_with(char::is_alphanumeric) {
                let Some((quoted, after)) = after.split_once(closing) else { break };
                found.push(quoted.trim());
                rest = after;
            }
        }
    }
    found.retain(|quoted| quoted.contains(char::is_alphanumeric));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_codes_addresses_and_quotations_are_found() {
        let criterion = "Says that Dr. Okafor's clinic is in Yreka. Gives code 4A7B, \
                         jo@lumora.com and the bot's 'gold plan'.";
        assert_eq!(names_in(criterion), ["gold plan", "Okafor", "Yreka", "4A7B", "jo@lumora.com"]);
        assert!(names_in("Doesn't give the caller's number").is_empty());
        assert!(long_words_in("does not name metformin.").eq(["metformin"]));
    }
}
