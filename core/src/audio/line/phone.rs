//! A telephone channel at the mic's own rate: band-pass, 8 kHz mu-law, and back.
//!
//! Recursive filters need no look-ahead, so a frame comes out as it goes in and speech is delayed
//! by about a millisecond. The block resampler would add tens, and spoil each measure.

use std::f64::consts::{PI, TAU};

use super::LineError;
use crate::audio::SampleRate;
use crate::audio::g711::{decode_mu_law, encode_mu_law};

const LINE_HERTZ: u32 = 8_000;
const LOW_EDGE_HERTZ: f64 = 300.0;
/// Passed twice, which puts the edge at 3,400 Hz.
const HIGH_EDGE_HERTZ: f64 = 3_480.0;
const LOW_EDGE_ORDER: u32 = 4;
const HIGH_EDGE_ORDER: u32 = 12;

#[derive(Clone)]
pub(super) struct Phone {
    sending: Vec<Section>,
    receiving: Vec<Section>,
    /// Samples of the mic to one of the line.
    factor: u32,
    phase: u32,
}

impl Phone {
    pub fn new(rate: SampleRate) -> Result<Self, LineError> {
        if !rate.hertz().is_multiple_of(LINE_HERTZ) {
            return Err(LineError::PhoneRate(rate.hertz()));
        }
        let receiving = butterworth(Pass::Below, HIGH_EDGE_HERTZ, HIGH_EDGE_ORDER, rate);
        let mut sending = butterworth(Pass::Above, LOW_EDGE_HERTZ, LOW_EDGE_ORDER, rate);
        sending.extend(&receiving);
        Ok(Self { sending, receiving, factor: rate.hertz() / LINE_HERTZ, phase: 0 })
    }

    pub fn carry(&mut self, frame: &mut [i16]) {
        for sample in frame {
            let sent = filter(&mut self.sending, f64::from(*sample));
            // Between the line's samples lie zeros, which the second filter fills in.
            let received = match self.phase {
                0 => decode_mu_law(encode_mu_law(sent.round() as i16)),
                _ => 0,
            };
            self.phase = (self.phase + 1) % self.factor;
            let restored =
                filter(&mut self.receiving, f64::from(received) * f64::from(self.factor));
            *sample = restored.round() as i16;
        }
    }
}

#[derive(Clone, Copy)]
enum Pass {
    Below,
    Above,
}

/// A second-order filter in transposed direct form.
#[derive(Clone, Copy)]
struct Section {
    forward: [f64; 3],
    feedback: [f64; 2],
    state: [f64; 2],
}

fn butterworth(pass: Pass, edge_hertz: f64, order: u32, rate: SampleRate) -> Vec<Section> {
    let (sine, cosine) = (TAU * edge_hertz / f64::from(rate.hertz())).sin_cos();
    let forward = match pass {
        Pass::Below => [0.5, 1.0, 0.5].map(|tap| tap * (1.0 - cosine)),
        Pass::Above => [0.5, -1.0, 0.5].map(|tap| tap * (1.0 + cosine)),
    };
    let section = |pair: u32| {
        let damping = sine * (PI * f64::from(2 * pair + 1) / f64::from(2 * order)).cos();
        Section {
            forward: forward.map(|tap| tap / (1.0 + damping)),
            feedback: [-2.0 * cosine, 1.0 - damping].map(|tap| tap / (1.0 + damping)),
            state: [0.0; 2],
        }
    };
    (0..order / 2).map(section).collect()
}

fn filter(sections: &mut [Section], sample: f64) -> f64 {
    // In silence the state would decay into subnormal numbers, which are many times slower.
    const INAUDIBLE: f64 = 1e-18;
    sections.iter_mut().fold(sample, |input, Section { forward, feedback, state }| {
        let output = forward[0] * input + state[0];
        state[0] = forward[1] * input - feedback[0] * output + state[1];
        state[1] = forward[2] * input - feedback[1] * output + INAUDIBLE;
        output
    })
}
