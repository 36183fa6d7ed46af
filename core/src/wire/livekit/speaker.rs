//! The console's speaker, which an agent may pause and must be told of when it has played out.

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use crate::audio::Pcm;

/// The most audio that waits for a paused speaker: ten minutes, as for one that plays.
const MOST_HELD_SAMPLES: usize = 600 * 48_000;

#[derive(Default)]
pub(super) struct Speaker {
    /// What has been handed on and may not have played, each frame with when it ends.
    playing: VecDeque<(Duration, Pcm)>,
    /// What waits while the speaker is paused, and how many samples that is.
    held: Option<(Vec<Pcm>, usize)>,
    /// Whether an utterance has begun, and whether all of it has come.
    has_utterance: bool,
    is_flushed: bool,
}

impl Speaker {
    /// Gives `pcm` back if it is to play now.
    pub(super) fn add(&mut self, now: Duration, pcm: Pcm) -> Result<Option<Pcm>, String> {
        self.has_utterance = true;
        let Some((held, samples)) = &mut self.held else { return Ok(Some(self.play(now, pcm))) };
        *samples += pcm.samples.len();
        held.extend(Some(pcm).filter(|pcm| !pcm.samples.is_empty()));
        match *samples > MOST_HELD_SAMPLES {
            true => Err("sent over 600 s of audio while it was paused".into()),
            false => Ok(None),
        }
    }

    fn play(&mut self, now: Duration, pcm: Pcm) -> Pcm {
        while self.playing.pop_front_if(|(ends, _)| *ends <= now).is_some() {}
        let start = self.playing.back().map_or(now, |last| last.0);
        self.playing.push_back((start + pcm.duration(), pcm.clone()));
        pcm
    }

    pub(super) fn flush(&mut self) {
        self.is_flushed = self.has_utterance;
    }

    /// Whether there was an utterance to drop.
    pub(super) fn clear(&mut self) -> bool {
        mem::take(self).has_utterance
    }

    pub(super) fn is_paused(&self) -> bool {
        self.held.is_some()
    }

    /// Whether there was an utterance to pause.
    pub(super) fn pause(&mut self, now: Duration) -> bool {
        if self.has_utterance && self.held.is_none() {
            let unplayed = self.playing.drain(..).map(|(ends, mut pcm)| {
                let left = pcm.rate.samples_in(ends.saturating_sub(now));
                pcm.samples.drain(..pcm.samples.len().saturating_sub(left));
                pcm
            });
            let held = Vec::from_iter(unplayed.filter(|pcm| !pcm.samples.is_empty()));
            let samples = held.iter().map(|pcm| pcm.samples.len()).sum();
            self.held = Some((held, samples));
        }
        self.has_utterance
    }

    /// The audio that was held, which is to play now.
    pub(super) fn resume(&mut self, now: Duration) -> Vec<Pcm> {
        let (held, _) = self.held.take().unwrap_or_default();
        held.into_iter().map(|pcm| self.play(now, pcm)).collect()
    }

    /// When the utterance will have played, if all of it has come.
    pub(super) fn ends_at(&self) -> Option<Duration> {
        let ends = self.playing.back().map_or(Duration::ZERO, |last| last.0);
        (self.is_flushed && self.held.is_none()).then_some(ends)
    }
}
