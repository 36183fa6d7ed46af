//! Tells a voice from the start of a note.
//!
//! Silero takes the start of almost any pitched sound for a vowel, and needs a few frames, at
//! times a dozen, to think again. So one frame over its threshold is not yet a voice.

use std::time::Duration;

use crate::audio::SampleRate;

/// The probability at which Silero is sure, and the frames running after which that counts.
const SURE: f32 = 0.9;
const FRAMES_IF_SURE: usize = 4;
/// The frames running after which any probability over the threshold counts.
const FRAMES_IF_UNSURE: usize = 12;
/// The latest audio is compared with each window of the same length that lies this far back.
const WINDOW: Duration = Duration::from_millis(30);
const NEAREST_LAG: Duration = Duration::from_millis(60);
const FARTHEST_LAG: Duration = Duration::from_millis(75);
/// How much audio [`is_held_note`] needs.
pub(crate) const NOTE_SPAN: Duration = WINDOW.saturating_add(FARTHEST_LAG);
/// A note correlates with itself above this. A voice's pitch and vowel drift, and it seldom passes 0.5.
const NOTE_CORRELATION: f32 = 0.85;

/// Whether `frames` running over the threshold, the last at `probability`, are a voice.
pub(super) fn is_confirmed(
    frames: usize,
    probability: f32,
    is_note: impl FnOnce() -> bool,
) -> bool {
    let is_sure = frames >= FRAMES_IF_SURE && probability >= SURE;
    let has_lasted = frames >= FRAMES_IF_UNSURE;
    // Both together outweigh a note, which may only be loud music under the voice.
    is_sure && has_lasted || (is_sure || has_lasted) && !is_note()
}

/// Whether the end of `samples` repeats what came a little earlier, at any level.
pub(crate) fn is_held_note(samples: &[i16], rate: SampleRate) -> bool {
    // Samples are skipped down to about 16 kHz, so that the cost does not grow with the rate.
    let stride = (rate.hertz() / SampleRate::WIDEBAND.hertz()).max(1) as usize;
    let latest_first =
        Vec::from_iter(samples.iter().rev().step_by(stride).map(|&it| f32::from(it)));
    let [length, nearest, farthest] =
        [WINDOW, NEAREST_LAG, FARTHEST_LAG].map(|time| rate.samples_in(time) / stride);
    let Some(latest) = latest_first.get(..length) else { return false };
    let dot = |one: &[f32], other: &[f32]| one.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
    let level = dot(latest, latest).sqrt();
    let mut earlier = latest_first.windows(length).take(farthest).skip(nearest);
    earlier.any(|it| dot(latest, it) > NOTE_CORRELATION * level * dot(it, it).sqrt())
}
