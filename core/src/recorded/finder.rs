//! Finds the speech of both sides in a stream of any length.

use std::time::Duration;

use super::echo::Echo;
use super::spectrum::Spectrum;
use super::voice::Side;
use crate::audio::{Pcm, SampleRate};
use crate::engine::{EngineError, VoiceDetector};

/// Each window decides this much, and sees this much more on both sides of it.
const WINDOW: Duration = Duration::from_secs(40);
const MARGIN: Duration = Duration::from_secs(2);
/// Speech that a window's edge or a shorter pause divides is one span.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
/// Two channels that agree this closely are one, copied.
const SAME: f64 = 0.95;

type Spans = Vec<std::ops::Range<Duration>>;

pub struct SpeechFinder {
    detector: Box<dyn VoiceDetector>,
    held: [Pcm; 2],
    /// The samples before those that are held, and those up to which all is decided.
    dropped: usize,
    decided: usize,
    found: [Spans; 2],
    /// The sums of each side's squares, and of their products.
    sums: [f64; 3],
}

impl SpeechFinder {
    pub fn new(rate: SampleRate, detector: Box<dyn VoiceDetector>) -> Self {
        let held = [(); 2].map(|()| Pcm { rate, samples: Vec::new() });
        Self { detector, held, dropped: 0, decided: 0, found: Default::default(), sums: [0.0; 3] }
    }

    /// Takes the next samples of both sides, as many of each.
    pub fn push(&mut self, sides: [&[i16]; 2]) -> Result<(), EngineError> {
        let pairs = sides[0].iter().zip(sides[1]).map(|(&a, &b)| (i64::from(a), i64::from(b)));
        let sums = pairs.fold([0; 3], |[aa, bb, ab], (a, b)| [aa + a * a, bb + b * b, ab + a * b]);
        self.sums.iter_mut().zip(sums).for_each(|(all, sum)| *all += sum as f64);
        self.held.iter_mut().zip(sides).for_each(|(held, side)| held.samples.extend(side));
        let rate = self.held[0].rate;
        // The last window is never short, since it too must show the noise.
        if self.length() >= self.decided + rate.samples_in(WINDOW * 3 / 2) {
            self.decide(self.decided + rate.samples_in(WINDOW))?;
        }
        Ok(())
    }

    /// Whether both channels hold the same sound.
    pub fn is_one_channel(&self) -> bool {
        let [one, other, shared] = self.sums;
        shared.abs() > SAME * (one * other).sqrt()
    }

    /// Each side's speech, and the recording's length.
    pub fn finish(mut self) -> Result<([Spans; 2], Duration), EngineError> {
        self.decide(self.length())?;
        let length = self.held[0].rate.duration_of(self.length());
        Ok((self.found, length))
    }

    fn length(&self) -> usize {
        self.dropped + self.held[0].samples.len()
    }

    fn decide(&mut self, until: usize) -> Result<(), EngineError> {
        let rate = self.held[0].rate;
        let seen = (until + rate.samples_in(MARGIN)).min(self.length()) - self.dropped;
        let window =
            self.held.each_ref().map(|it| Pcm { rate, samples: it.samples[..seen].to_vec() });
        let spectra = window.each_ref().map(Spectrum::of);
        for (own, found) in self.found.iter_mut().enumerate() {
            let echo = Echo::find(&spectra[own], &spectra[1 - own]);
            for speech in
                Side::new(&window[own], &spectra[own], echo).speech(&mut *self.detector)?
            {
                let (start, end) = (speech.start + self.dropped, speech.end + self.dropped);
                let span =
                    rate.duration_of(start.max(self.decided))..rate.duration_of(end.min(until));
                match found.last_mut() {
                    _ if span.is_empty() => {}
                    Some(last) if span.start < last.end + SHORTEST_PAUSE => {
                        last.end = last.end.max(span.end);
                    }
                    _ => found.push(span),
                }
            }
        }
        let spent = until.saturating_sub(rate.samples_in(MARGIN)).saturating_sub(self.dropped);
        self.held.iter_mut().for_each(|held| drop(held.samples.drain(..spent)));
        (self.dropped, self.decided) = (self.dropped + spent, until);
        Ok(())
    }
}
