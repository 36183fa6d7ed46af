//! The caller's microphone: a clock that yields one frame every 20 ms, speech or silence.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::audio::line::ImpairedLine;
use crate::audio::{Pcm, SampleRate};

pub(crate) const FRAME: Duration = crate::timeline::Lateness::FRAME;

pub(crate) struct Mic {
    rate: SampleRate,
    /// How many frames have been taken.
    frames: u32,
    /// The utterances still to be heard in full, each with the sample that it starts at.
    speech: VecDeque<(usize, Arc<Pcm>)>,
    line: Option<ImpairedLine>,
    /// How long the line holds the next frame back.
    hold: Duration,
}

impl Mic {
    pub(crate) fn new(rate: SampleRate, line: Option<ImpairedLine>) -> Self {
        Self { rate, frames: 0, speech: VecDeque::new(), line, hold: Duration::ZERO }
    }

    /// Starts `speech` now, or after what is being said, and tells when. It has the mic's rate.
    pub(crate) fn say(&mut self, now: Duration, speech: Arc<Pcm>) -> Duration {
        let free = self.speech.back().map_or(0, |(start, pcm)| start + pcm.samples.len());
        let start = self.rate.samples_in(now).max(free).max(self.first_sample_of(self.frames));
        self.speech.push_back((start, speech));
        self.rate.duration_of(start)
    }

    /// When the next frame leaves: once its last sample has been captured.
    pub(crate) fn due(&self) -> Duration {
        FRAME * (self.frames + 1) + self.hold
    }

    /// The next frame as the line delivers it, and when its first sample was captured.
    pub(crate) fn take_frame(&mut self) -> (Duration, Pcm) {
        let (from, until) =
            (self.first_sample_of(self.frames), self.first_sample_of(self.frames + 1));
        self.frames += 1;
        let mut samples = vec![0; until - from];
        for (start, pcm) in self.speech.iter().take_while(|(start, _)| *start < until) {
            let rest = &pcm.samples[from.saturating_sub(*start)..];
            let room = &mut samples[start.saturating_sub(from)..];
            let length = rest.len().min(room.len());
            room[..length].copy_from_slice(&rest[..length]);
        }
        self.speech.retain(|(start, pcm)| start + pcm.samples.len() > until);
        if let Some(line) = &mut self.line {
            self.hold = line.carry(&mut samples);
        }
        (self.rate.duration_of(from), Pcm { rate: self.rate, samples })
    }

    /// From the frame's number, so that a rate which 20 ms does not divide cannot drift.
    fn first_sample_of(&self, frame: u32) -> usize {
        self.rate.samples_in(FRAME * frame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn speech(samples: Vec<i16>) -> Arc<Pcm> {
        Arc::new(Pcm { rate: SampleRate::WIDEBAND, samples })
    }

    #[test]
    fn speech_starts_at_its_own_sample_and_queues_behind_speech() {
        let mut mic = Mic::new(SampleRate::WIDEBAND, None);
        let first = mic.say(Duration::from_millis(15), speech(vec![1; 400]));
        let second = mic.say(Duration::from_millis(16), speech(vec![2; 100]));
        assert_eq!((first, second), (Duration::from_millis(15), Duration::from_millis(40)));
        let sent: Vec<i16> = (0..4).flat_map(|_| mic.take_frame().1.samples).collect();
        assert_eq!(sent, [vec![0; 240], vec![1; 400], vec![2; 100], vec![0; 540]].concat());
        assert!(mic.speech.is_empty());
    }

    #[test]
    fn half_an_hour_at_an_odd_rate_does_not_drift() {
        let mut mic = Mic::new(SampleRate::new(11_025).unwrap(), None);
        let samples: usize = (0..90_000).map(|_| mic.take_frame().1.samples.len()).sum();
        assert_eq!((samples, mic.due()), (11_025 * 1800, Duration::from_secs(1800) + FRAME));
    }
}
