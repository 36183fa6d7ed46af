//! How likely it is that a suspect is its phrase.
//!
//! The weights are a logistic regression on the tuning set of `benches/ear`, heard by Whisper base.

use super::forced::Weight;

/// From this confidence, a phrase counts as said. About 2% of near misses reach it.
pub(super) const SURE: f64 = 0.8;
/// From this one, it is in doubt. About 2% of the phrases that were said fall below it.
pub(super) const DOUBTFUL: f64 = 0.02;
/// Words whose log-probability falls below this, even with the hint, were not said.
pub(super) const HOPELESS: f32 = -7.5;
/// The most that the next token counts against a phrase: a misheard name may have swallowed it.
const LOWEST_NEXT: f32 = -3.0;

#[derive(Clone, Copy)]
pub(super) struct Evidence {
    /// The cost of the edits between the sound of the phrase and that of the words heard.
    pub(super) cost: f32,
    /// The phrase, when Whisper has just been told it.
    pub(super) hinted: Weight,
    pub(super) unhinted: Weight,
    /// The words heard, with no hint.
    pub(super) free: Weight,
}

impl Evidence {
    pub(super) fn confidence(self) -> f64 {
        let Self { cost, hinted, unhinted, free } = self;
        let reluctance = (0.05 - hinted.words - hinted.next.max(LOWEST_NEXT)).ln();
        let lead_of_free_words = (free.total() - unhinted.total()).asinh();
        let doubt_in_free_words = (0.02 - free.total() / free.tokens as f32).ln();
        let log_odds = 4.14 - 1.59 * reluctance - 0.61 * lead_of_free_words
            + 1.87 * doubt_in_free_words
            - 2.02 * (0.3 + cost).ln();
        1.0 / (1.0 + f64::from(-log_odds).exp())
    }
}
