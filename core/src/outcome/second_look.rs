//! Why a phrase counts as said, or is in doubt, though the transcript lacked it.

use serde::{Deserialize, Serialize};

use crate::engine::Find;
use crate::timeline::Piece;

/// A phrase that the ear found when it listened for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SecondLook {
    /// The phrase that was listened for.
    pub phrase: String,
    /// The piece of speech, as it was freely transcribed.
    pub transcript: String,
    /// The words of that which were taken for the phrase, or for a part of it.
    pub heard: String,
    /// How likely it is that the phrase was said, from 0 to 1.
    pub confidence: f64,
    /// Whether it counts as said. If not, it is in doubt.
    pub sure: bool,
}

impl SecondLook {
    #[doc(hidden)]
    pub fn of(transcript: &str, find: &Find) -> Self {
        Self {
            phrase: find.phrase.clone(),
            transcript: transcript.into(),
            heard: transcript.get(find.place.clone()).unwrap_or_default().into(),
            confidence: find.confidence,
            sure: find.is_sure,
        }
    }

    pub(crate) fn all_in(piece: &Piece) -> impl Iterator<Item = Self> {
        piece.finds.iter().map(|find| Self::of(piece.text.as_deref().unwrap_or_default(), find))
    }
}

impl std::fmt::Display for SecondLook {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { phrase, heard, confidence, .. } = self;
        let is = if self.sure { "is" } else { "may be" };
        write!(f, "what was heard as {heard:?} {is} {phrase:?}, by its sound ({confidence:.2})")
    }
}
