//! Follows a bot so quiet that whole words of its speech lie under the audible level.

use std::collections::VecDeque;
use std::time::Duration;

use crate::audio::Pcm;

/// A voice's soft syllables peak at about this fraction of its loudest.
const SOFTEST_SYLLABLE: u16 = 12;
/// How far a sample must stand above the quietest recent block, so that hiss is not taken for it.
const OVER_NOISE: u16 = 4;
/// The blocks among which the quietest is taken: 2 s.
const RECENT_BLOCKS: usize = 200;

#[derive(Default)]
pub(super) struct FaintSpeech {
    /// The loudest sample of the call so far.
    loudest: u16,
    /// The peak of each recent block.
    peaks: VecDeque<u16>,
}

impl FaintSpeech {
    /// The first and last samples of the next block that are loud for this bot. For a bot that
    /// peaks above -18 dBFS, those are audible anyway.
    pub(super) fn hear(&mut self, block: &Pcm) -> Option<(Duration, Duration)> {
        let peak = block.samples.iter().map(|sample| sample.unsigned_abs()).max()?;
        self.loudest = self.loudest.max(peak);
        if self.peaks.len() == RECENT_BLOCKS {
            self.peaks.pop_front();
        }
        self.peaks.push_back(peak);
        let noise = self.peaks.iter().min()?.saturating_mul(OVER_NOISE);
        let level = (self.loudest / SOFTEST_SYLLABLE).max(noise);
        let stands_out = |sample: &i16| sample.unsigned_abs() > level;
        let first = block.samples.iter().position(stands_out)?;
        let last = block.samples.iter().rposition(stands_out)?;
        Some((block.rate.duration_of(first), block.rate.duration_of(last)))
    }
}
