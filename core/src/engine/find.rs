//! What a second look at speech is asked for, and what it finds.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A phrase to listen for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Sought {
    /// The phrase, as the scenario writes it.
    pub phrase: String,
    /// Set for a word of a criterion that may be no name. It is worth a look only if the engine
    /// seldom writes it.
    pub only_if_rare: bool,
}

/// A phrase that was said, or may have been, where the transcript has other words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Find {
    /// The phrase that was listened for.
    pub phrase: String,
    /// The bytes of the transcript that differ from it.
    pub place: Range<usize>,
    /// The part of the phrase that belongs there.
    pub words: String,
    /// How likely it is that the phrase was said, from 0 to 1.
    pub confidence: f64,
    /// Whether it counts as said. If not, it is in doubt.
    pub is_sure: bool,
}

impl Find {
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.place.start < other.place.end && other.place.start < self.place.end
    }
}

/// What was said: `transcript`, corrected by those of `finds` that are sure.
pub fn with_sure_finds(transcript: &str, finds: &[Find]) -> String {
    corrected(transcript, finds.iter().filter(|find| find.is_sure))
}

/// `transcript`, with the words of `finds` in their places. Of two that overlap, the first stands.
pub(crate) fn corrected<'a>(transcript: &str, finds: impl IntoIterator<Item = &'a Find>) -> String {
    let mut standing: Vec<&Find> = Vec::new();
    for find in finds.into_iter().filter(|find| transcript.get(find.place.clone()).is_some()) {
        if !standing.iter().any(|earlier| earlier.overlaps(find)) {
            standing.push(find);
        }
    }
    standing.sort_by_key(|find| (find.place.start, find.place.end));
    let mut text = transcript.to_owned();
    for find in standing.into_iter().rev() {
        text.replace_range(find.place.clone(), &find.words);
    }
    text
}
