//! Noise made before the call and looped during it, so that a frame costs only additions.

use std::sync::Arc;
use std::time::Duration;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::level::active_speech_level;
use super::{LineError, NoiseKind};
use crate::audio::{Pcm, SampleRate, read};

const LOOP: Duration = Duration::from_secs(12);
const BABBLE_VOICES: usize = 6;
/// Pink noise levels off below this pitch, so that its power is not spent on what nobody hears.
const LOWEST_PINK_HERTZ: u32 = 40;

#[derive(Clone)]
pub(super) struct NoiseLoop {
    samples: Arc<[i16]>,
    position: usize,
}

impl NoiseLoop {
    /// `level` is the RMS sample value that the noise is given.
    pub fn new(
        kind: &NoiseKind,
        rate: SampleRate,
        level: f64,
        talkers: &[&Pcm],
        random: &mut ChaCha8Rng,
    ) -> Result<Self, LineError> {
        let length = rate.samples_in(LOOP);
        let shape: Vec<f32> = match kind {
            NoiseKind::White => (0..length).map(|_| bell_curve(random)).collect(),
            NoiseKind::Pink => pink(rate, length, random),
            NoiseKind::Babble => babble(rate, length, talkers, random),
            NoiseKind::File(path) => {
                read(path)?.resampled(rate).samples.into_iter().map(f32::from).collect()
            }
        };
        let energy: f64 = shape.iter().map(|&sample| f64::from(sample).powi(2)).sum();
        if energy == 0.0 {
            return Err(LineError::SilentNoise);
        }
        let gain = (level / (energy / shape.len() as f64).sqrt()) as f32;
        let samples = shape.iter().map(|sample| (sample * gain).round() as i16).collect();
        Ok(Self { samples, position: random.random_range(0..shape.len()) })
    }

    pub fn add_to(&mut self, frame: &mut [i16]) {
        let looped = self.samples[self.position..].iter().chain(self.samples.iter().cycle());
        for (sample, &noise) in frame.iter_mut().zip(looped) {
            *sample = sample.saturating_add(noise);
        }
        self.position = (self.position + frame.len()) % self.samples.len();
    }
}

/// A sum of uniform draws, which is near enough to Gaussian.
fn bell_curve(random: &mut ChaCha8Rng) -> f32 {
    (0..4).map(|_| random.random::<f32>() - 0.5).sum()
}

/// Voss and McCartney's method: one source for each octave, each redrawn half as often as the last.
fn pink(rate: SampleRate, length: usize, random: &mut ChaCha8Rng) -> Vec<f32> {
    let mut octaves = vec![0.0; (rate.hertz() / LOWEST_PINK_HERTZ).ilog2() as usize - 1];
    let sample = |index: usize| {
        if let Some(octave) = octaves.get_mut(index.trailing_zeros() as usize) {
            *octave = bell_curve(random);
        }
        bell_curve(random) + octaves.iter().sum::<f32>()
    };
    (0..length).map(sample).collect()
}

/// Equally loud voices, each going through all the talkers' speech from a place of its own.
fn babble(rate: SampleRate, length: usize, talkers: &[&Pcm], random: &mut ChaCha8Rng) -> Vec<f32> {
    let mut speech = Vec::new();
    for talker in talkers {
        let Some(level) = active_speech_level(&[talker]) else { continue };
        speech
            .extend(talker.resampled(rate).samples.iter().map(|&it| f32::from(it) / level as f32));
    }
    let mut mix = vec![0.0; length];
    let spacing = speech.len() / BABBLE_VOICES;
    for voice in 0..BABBLE_VOICES {
        let start = voice * spacing + random.random_range(0..=spacing / 2);
        mix.iter_mut().zip(speech.iter().cycle().skip(start)).for_each(|(sum, it)| *sum += it);
    }
    mix
}
