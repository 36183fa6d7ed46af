//! Where one side's speech begins and ends: the spectrum says what sounds, and Silero what of that
//! is a voice.

use std::ops::Range;

use super::echo::Echo;
use super::spectrum::{BANDS, Spectrum};
use crate::audio::{Pcm, SampleRate};
use crate::engine::{EngineError, VoiceDetector};
use crate::listen::{NOTE_SPAN, is_held_note};

/// -40 dBFS, at which a live call's measures start and stop. A quiet line's level is this
/// fraction of its peak.
const AUDIBLE: f32 = 328.0;
const PEAK_OVER_AUDIBLE: f32 = 16.0;
/// A soft sound's peaks are about this many times its RMS, and steady noise stays under as many.
const CREST: f32 = 3.0;
const NOISE_CREST: f32 = 5.0;
/// The evidence for a sound over five frames that noise alone gives about once an hour, and the
/// evidence that is enough beside such a sound.
const SURE_EVIDENCE: f32 = 9.0;
const FAINT_EVIDENCE: f32 = 2.2;
/// The rest are counts of frames. The silence inside a word, as before the "t" of "act".
const CLOSURE: usize = 50;
/// Silero waits for a vowel, and lets go before a last consonant.
const LONGEST_LEAD: usize = 100;
const LONGEST_TAIL: usize = 100;
const SHORTEST_MUSIC: usize = 300;
/// Silero's own frame, and its makers' thresholds.
const SILERO_FRAME: usize = 8;
const VOICE_BEGINS: f32 = 0.5;
const VOICE_ENDS: f32 = 0.35;
/// A run of Silero's frames is a voice if it is this long and this sure, or else this long.
const SHORT_AND_SURE: (usize, f32) = (3, 0.75);
const LONG: usize = 8;

/// One side of one window.
pub(super) struct Side<'a> {
    pcm: &'a Pcm,
    spectrum: &'a Spectrum,
    /// Whether each frame has a sound of this side's own.
    sounds: Vec<bool>,
    /// The level at which a sample of each frame is of such a sound, where samples can tell.
    levels: Vec<Option<f32>>,
    peak: f32,
}

impl<'a> Side<'a> {
    pub(super) fn new(pcm: &'a Pcm, spectrum: &'a Spectrum, echo: Option<Echo<'_>>) -> Self {
        let peak = f32::from(pcm.samples.iter().map(|it| it.unsigned_abs()).max().unwrap_or(0));
        let audible = AUDIBLE.min(peak / PEAK_OVER_AUDIBLE).max(AUDIBLE / PEAK_OVER_AUDIBLE);
        let (count, hop) = (spectrum.frames.len(), spectrum.sample_of(1));
        let (mut evidence, mut levels, mut is_loud) = (Vec::new(), Vec::new(), Vec::new());
        for at in 0..count {
            let echo = echo.as_ref().map_or([0.0; BANDS], |echo| echo.at(at));
            let floor: [f32; BANDS] = std::array::from_fn(|band| spectrum.noise[band] + echo[band]);
            let near = &spectrum.frames[at.saturating_sub(2)..(at + 3).min(count)];
            let (mut found, mut excess) = (0.0, 0.0);
            for (band, floor) in floor.iter().enumerate() {
                let power = near.iter().map(|it| it[band]).sum::<f32>() / near.len() as f32;
                // The log-likelihood ratio of that power against the floor's.
                let ratio = (power / floor).max(1.0);
                found += spectrum.widths[band] * (ratio - 1.0 - ratio.ln()) / 2.0;
                excess += (spectrum.frames[at][band] - floor).max(0.0);
            }
            let is_clean = NOISE_CREST * floor.iter().sum::<f32>().sqrt() <= audible;
            let own = &pcm.samples[(at * hop).saturating_sub(hop / 2)..];
            let reaches = own.iter().take(hop).any(|it| f32::from(it.unsigned_abs()) >= audible);
            is_loud.push(if is_clean { reaches } else { CREST * excess.sqrt() >= audible });
            evidence.push(if is_clean { f32::MAX } else { found });
            levels.push(is_clean.then_some(audible));
        }
        let mut sounds = Vec::from_iter(
            (0..count)
                .map(|at| is_loud[at] && evidence[at] >= FAINT_EVIDENCE && !spectrum.keys[at]),
        );
        for run in runs(&sounds) {
            let is_sure = evidence[run.clone()].iter().any(|&it| it >= SURE_EVIDENCE);
            sounds[run].fill(is_sure);
        }
        Self { pcm, spectrum, sounds, levels, peak }
    }

    /// The samples of each stretch of speech, in order. They may overlap.
    pub(super) fn speech(
        &self,
        detector: &mut dyn VoiceDetector,
    ) -> Result<Vec<Range<usize>>, EngineError> {
        let mut found = Vec::new();
        for burst in joined(runs(&self.sounds), CLOSURE) {
            // Silero needs a little before a sound, and thinks on for a little after it.
            let heard = burst.start.saturating_sub(3 * SILERO_FRAME)
                ..(burst.end + 3 * SILERO_FRAME).min(self.sounds.len());
            if burst.len() >= 2 * SILERO_FRAME {
                let voiced = self.voiced(heard, detector)?;
                found.extend(voiced.into_iter().filter_map(|it| self.widened(it, &burst)));
            }
        }
        Ok(found)
    }

    /// The runs of `frames` that Silero takes for a voice, and that are no held note.
    fn voiced(
        &self,
        frames: Range<usize>,
        detector: &mut dyn VoiceDetector,
    ) -> Result<Vec<Range<usize>>, EngineError> {
        let gain = (16_384.0 / self.peak).clamp(1.0, 30.0);
        let samples = self.samples(frames.clone()).iter().map(|&it| (f32::from(it) * gain) as i16);
        let pcm = Pcm { rate: self.pcm.rate, samples: samples.collect() };
        detector.reset();
        let chances = detector.push(&pcm.resampled(SampleRate::WIDEBAND).samples)?;
        let mut is_voice = false;
        let voice = Vec::from_iter(chances.iter().map(|&chance| {
            is_voice = chance >= if is_voice { VOICE_ENDS } else { VOICE_BEGINS };
            is_voice
        }));
        let is_enough = |run: &Range<usize>| {
            let is_sure = chances[run.clone()].iter().any(|&it| it >= SHORT_AND_SURE.1);
            run.len() >= if is_sure { SHORT_AND_SURE.0 } else { LONG }
        };
        let place = |at: usize| (frames.start + at * SILERO_FRAME).min(frames.end);
        // A steady vowel is a held note too. Music goes on, and seldom convinces Silero for long.
        let is_voice = |run: &Range<usize>| {
            frames.len() < SHORTEST_MUSIC
                || chances[run.clone()].iter().filter(|&&it| it >= SHORT_AND_SURE.1).count() >= LONG
                || !self.is_music(&(place(run.start)..place(run.end)))
        };
        let found = runs(&voice).into_iter().filter(is_enough).filter(is_voice);
        Ok(found.map(|it| place(it.start)..place(it.end)).collect())
    }

    /// Whether a note is held at each of three places in `run`.
    fn is_music(&self, run: &Range<usize>) -> bool {
        (2..=4).all(|fifth| self.holds_note(run.start + run.len() * fifth / 5))
    }

    fn holds_note(&self, until: usize) -> bool {
        let samples = self.samples(0..until);
        let from = samples.len().saturating_sub(self.pcm.rate.samples_in(NOTE_SPAN));
        is_held_note(&samples[from..], self.pcm.rate)
    }

    /// The sound of `burst` that belongs to the voice in `voiced`.
    fn widened(&self, voiced: Range<usize>, burst: &Range<usize>) -> Option<Range<usize>> {
        let mut own = voiced.clone().filter(|at| burst.contains(at) && self.sounds[*at]);
        let (first, last) = own.next().map(|first| (first, own.next_back().unwrap_or(first)))?;
        // Sound that goes on far past the voice is something else, such as music.
        let before = (first.saturating_sub(LONGEST_LEAD).max(burst.start)..first).rev();
        let after = last + 1..(last + LONGEST_TAIL).min(burst.end);
        let is_endless = [first > burst.start + LONGEST_LEAD, last + LONGEST_TAIL < burst.end];
        let goes_on = |at: &usize, is_endless: bool| {
            !is_endless || !at.is_multiple_of(SILERO_FRAME) || !self.holds_note(*at)
        };
        let first = (before.take_while(|at| goes_on(at, is_endless[0])))
            .filter(|&at| self.sounds[at])
            .fold(first, usize::min);
        let last = (after.take_while(|at| goes_on(at, is_endless[1])))
            .filter(|&at| self.sounds[at])
            .fold(last, usize::max);
        Some(self.edge(first, true)..self.edge(last, false))
    }

    /// The first or last sample of the sound in `frame`; its middle, where samples cannot tell.
    fn edge(&self, frame: usize, is_first: bool) -> usize {
        let (middle, hop) = (self.spectrum.sample_of(frame), self.spectrum.sample_of(1));
        let from = middle.saturating_sub(hop / 2);
        let reaches = |at: &usize| {
            self.levels[frame]
                .is_some_and(|it| f32::from(self.pcm.samples[*at].unsigned_abs()) >= it)
        };
        let mut loud = (from..(from + hop).min(self.pcm.samples.len())).filter(reaches);
        if is_first { loud.next() } else { loud.next_back() }.unwrap_or(middle)
    }

    fn samples(&self, frames: Range<usize>) -> &[i16] {
        let place = |frame| self.spectrum.sample_of(frame).min(self.pcm.samples.len());
        &self.pcm.samples[place(frames.start)..place(frames.end)]
    }
}

fn runs(flags: &[bool]) -> Vec<Range<usize>> {
    joined((0..flags.len()).filter(|&at| flags[at]).map(|at| at..at + 1), 0)
}

/// `ranges`, in order, with those as one that are no more than `gap` apart.
fn joined(ranges: impl IntoIterator<Item = Range<usize>>, gap: usize) -> Vec<Range<usize>> {
    let mut all: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match all.last_mut() {
            Some(last) if range.start <= last.end + gap => last.end = range.end,
            _ => all.push(range),
        }
    }
    all
}
