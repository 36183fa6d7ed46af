//! Cuts text or phonemes into pieces that are spoken one at a time.

/// Each sentence of `text`, with its punctuation. One of over `most` characters is cut again: at
/// a clause's end if it can be, else between words.
pub(super) fn sentences(text: &str, most: usize) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let (piece, after) = rest.split_at(first_cut(rest, most));
        rest = after.trim_start();
        (!piece.is_empty()).then_some(piece)
    })
}

fn first_cut(text: &str, most: usize) -> usize {
    let (mut clause_end, mut word_end) = (None, None);
    let mut previous = ' ';
    for (count, (index, character)) in text.char_indices().enumerate() {
        if character.is_whitespace() {
            match previous {
                '.' | '!' | '?' => return index,
                ',' | ';' | ':' => clause_end = Some(index),
                _ => word_end = Some(index),
            }
        }
        if count == most {
            return clause_end.or(word_end).unwrap_or(index);
        }
        previous = character;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str, most: usize) -> Vec<&str> {
        sentences(text, most).collect()
    }

    #[test]
    fn sentences_keep_their_punctuation() {
        assert_eq!(cut(" Well, yes. Is it 3.5?\nNo ", 99), ["Well, yes.", "Is it 3.5?", "No"]);
        assert!(cut(" ", 99).is_empty());
    }

    #[test]
    fn a_long_sentence_is_cut_at_the_best_place_there_is() {
        assert_eq!(cut("ab, cd ef gh ij", 8), ["ab,", "cd ef gh", "ij"]);
        assert_eq!(cut("ééééééé", 3), ["ééé", "ééé", "é"]);
    }
}
