//! A sound under the bot's voice, such as hiss, a tone or music, and what stands out from it.
//!
//! A linear predictor that is fitted to the background cancels its tones and passes the rest. What is
//! left is compared with the most that the background alone ever left.

use std::collections::VecDeque;
use std::time::Duration;

use crate::audio::{SampleRate, is_audible};

/// How far back the predictor looks. Its notches are about 250 Hz wide.
const MEMORY: Duration = Duration::from_millis(4);
const MOST_TAPS: usize = 128;
/// Fitting as if under white noise of this level keeps the gain near one beside the tones.
const NOISE_FLOOR: f64 = 100.0;
/// The time constant of the power of what is left.
const SMOOTHING: Duration = Duration::from_micros(2_500);
/// How far that power must pass the background's highest.
const MARGIN: f32 = 1.7;

#[derive(Clone)]
pub(super) struct Background {
    /// The weight of each earlier sample, the latest first.
    taps: Vec<f32>,
    earlier: VecDeque<f32>,
    smoothing: f32,
    power: f32,
    limit: f32,
}

impl Background {
    /// From a stretch of the background alone.
    pub(super) fn fit(alone: &[i16], rate: SampleRate) -> Self {
        let order = rate.samples_in(MEMORY).min(MOST_TAPS);
        let mut background = Self {
            taps: predictor(alone, order),
            earlier: VecDeque::new(),
            smoothing: 1.0 / rate.samples_in(SMOOTHING) as f32,
            power: 0.0,
            limit: 0.0,
        };
        for &sample in alone {
            background.cancel(sample);
            background.limit = background.limit.max(background.power * MARGIN);
        }
        background
    }

    /// Forgets where it was, so that it can follow another part of the signal.
    pub(super) fn rewound(mut self) -> Self {
        (self.earlier, self.power) = (VecDeque::new(), 0.0);
        self
    }

    /// Takes the next sample, and tells whether something audible lies over the background there.
    pub(super) fn stands_out(&mut self, sample: i16) -> bool {
        let left = self.cancel(sample);
        self.power > self.limit && is_audible(left as i16)
    }

    fn cancel(&mut self, sample: i16) -> f32 {
        let sample = f32::from(sample);
        let mut left = 0.0;
        if self.earlier.len() == self.taps.len() {
            let predicted: f32 = self.taps.iter().zip(&self.earlier).map(|(a, b)| a * b).sum();
            left = sample - predicted;
            self.earlier.pop_back();
        }
        self.earlier.push_front(sample);
        self.power += (left * left - self.power) * self.smoothing;
        left
    }
}

/// Levinson and Durbin's recursion, on the signal's autocorrelation.
fn predictor(signal: &[i16], order: usize) -> Vec<f32> {
    let correlation = |lag: usize| {
        let pairs = signal.iter().zip(signal.iter().skip(lag));
        pairs.map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>() / signal.len().max(1) as f64
    };
    let correlations: Vec<f64> = (0..=order).map(correlation).collect();
    let mut error = correlations[0] + NOISE_FLOOR.powi(2);
    let mut taps: Vec<f64> = Vec::new();
    for lag in 1..=order {
        let explained: f64 =
            taps.iter().zip(correlations[1..lag].iter().rev()).map(|(a, b)| a * b).sum();
        let reflection = (correlations[lag] - explained) / error;
        let mirrored = taps.iter().zip(taps.iter().rev());
        taps =
            mirrored.map(|(tap, mirror)| tap - reflection * mirror).chain([reflection]).collect();
        error *= 1.0 - reflection * reflection;
    }
    taps.into_iter().map(|tap| tap as f32).collect()
}
