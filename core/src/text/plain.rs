//! Text on its way in from a file and out to a terminal.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Reads a user's text file: UTF-8, or UTF-16 by its byte order mark.
pub fn read_file(path: &Path, max_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        let message = format!("the file is larger than the limit of {max_bytes} bytes");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    // UTF-16 without its mark passes for UTF-8 with a NUL after each letter.
    if malformed || text.contains('\0') {
        let is_sound = |line: &&str| !line.contains([char::REPLACEMENT_CHARACTER, '\0']);
        let line = text.lines().take_while(is_sound).count() + 1;
        let message =
            format!("line {line} is not {} text; save the file as UTF-8", encoding.name());
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(text.into_owned())
}

/// Whether there is anything to say: a letter or a digit.
pub fn has_words(text: &str) -> bool {
    text.chars().any(|character| character.is_alphanumeric())
}

/// The words of `text`, where each Chinese or Japanese character counts as one.
pub fn count_words(text: &str) -> usize {
    let stands_alone = |character| {
        matches!(
            character,
            '\u{3041}'..='\u{30fa}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}'
        )
    };
    let count = |token: &str| match token.matches(stands_alone).count() {
        0 => 1,
        characters => characters + token.split(stands_alone).filter(|run| has_words(run)).count(),
    };
    text.split_whitespace().map(count).sum()
}

/// The text on one line, with whatever could steer a terminal or reorder the line written out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let steers = character.is_control()
            || matches!(
                character,
                '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
            );
        if steers { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown
}
