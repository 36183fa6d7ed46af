//! The place in a transcript where a phrase would be, if it was said and misheard.

use std::ops::Range;

use super::sounded::{Sounded, Word};
use super::sounds::Alignment;
use crate::text::{Locale, contains_spoken};

/// Words that cost more than this for each sound of the phrase are not worth a look.
const MOST_DISTANCE: f32 = 0.55;
/// Taken off that whole cost, since a short word is near to many others.
const MARGIN: f32 = 0.6;
/// The most words of a phrase that one look puts right.
const MOST_WORDS: usize = 8;
/// The most places that are tried for one run of a phrase's words, nearest first.
const MOST_PLACES: usize = 4;

/// Words of a transcript that sound like part of a phrase, and would give the whole if replaced.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Suspect<'a> {
    /// The bytes of the transcript.
    pub(super) place: Range<usize>,
    /// The part of the phrase.
    pub(super) words: &'a str,
    /// The cost of the edits between their sounds.
    pub(super) cost: f32,
    /// The same, for each sound of `words`.
    pub(super) distance: f32,
}

/// The nearest place for as few of the phrase's words as will do.
pub(super) fn suspect<'a>(
    phrase: &Sounded<'a>,
    transcript: &Sounded,
    locale: Locale,
) -> Option<Suspect<'a>> {
    let completes = |it: &Suspect| {
        let mut changed = transcript.text.to_owned();
        changed.replace_range(it.place.clone(), it.words);
        contains_spoken(&changed, phrase.text, locale)
    };
    (1..=phrase.words.len().min(MOST_WORDS)).find_map(|length| {
        let runs = phrase.words.windows(length);
        let each = runs.filter_map(|run| places(phrase.text, run, transcript).find(completes));
        each.min_by(|a, b| a.distance.total_cmp(&b.distance))
    })
}

fn places<'a>(
    phrase: &'a str,
    run: &[Word],
    transcript: &Sounded,
) -> impl Iterator<Item = Suspect<'a>> + use<'a> {
    let words = &phrase[run[0].place.start..run[run.len() - 1].place.end];
    let wanted = Vec::from_iter(run.iter().flat_map(|word| word.sounds.iter().copied()));
    let most_cost = MOST_DISTANCE * wanted.len() as f32 - MARGIN;
    let mut near = Vec::new();
    for (index, first) in transcript.words.iter().enumerate() {
        let mut alignment = Alignment::new(&wanted);
        for last in &transcript.words[index..] {
            last.sounds.iter().for_each(|&sound| alignment.hear(sound));
            let (place, cost) = (first.place.start..last.place.end, alignment.cost());
            if alignment.lowest_cost() >= most_cost {
                break;
            } else if cost < most_cost && transcript.text[place.clone()] != *words {
                near.push(Suspect { place, words, cost, distance: cost / wanted.len() as f32 });
            }
        }
    }
    near.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    near.into_iter().take(MOST_PLACES)
}

#[cfg(test)]
mod tests {
    use super::super::sounded::each_of;
    use super::*;

    fn swap<'a>(phrase: &'a str, transcript: &'a str) -> Option<(&'a str, &'a str)> {
        let texts = each_of(&[phrase, transcript], None, "en").unwrap();
        let found = suspect(&texts[0], &texts[1], Locale::default())?;
        Some((&transcript[found.place], found.words))
    }

    #[test]
    fn only_the_words_that_differ_are_suspected() {
        assert_eq!(
            swap("metformin", "Take \"met for men\" daily."),
            Some(("met for men", "metformin"))
        );
        assert_eq!(
            swap("12 Larkspur Ln", "At twelve Larksper Lane."),
            Some(("Larksper", "Larkspur"))
        );
        assert_eq!(swap("Priya Raman", "It is Pria Ramen."), Some(("Pria Ramen", "Priya Raman")));
        assert_eq!(swap("metformin", "Take two at six."), None);
        assert_eq!(swap("Zyprexa", "Take lamyctol-ziprexa."), Some(("ziprexa", "Zyprexa")));
        assert_eq!(swap("...", "Take two."), None);
    }
}
