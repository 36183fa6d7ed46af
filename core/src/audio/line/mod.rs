//! A bad line between the caller and the bot: noise, a telephone's band, lost and late packets.
//!
//! The effects apply in that order, frame by frame, and the same seed gives the same call.

mod error;
mod level;
mod noise;
mod phone;
mod settings;
#[cfg(test)]
mod tests;

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub use error::LineError;
pub use settings::{LinePreset, LineSettings, Noise, NoiseKind};
pub use settings::{MOST_JITTER_MS, PACKET_LOSS, SNR_DB};

use super::{Pcm, SampleRate};
use noise::NoiseLoop;
use phone::Phone;

const MEAN_BURST: Duration = Duration::from_millis(100);

/// One call's line. A clone shares the noise, and replays the same call from where this one is.
#[derive(Clone)]
pub struct ImpairedLine {
    rate: SampleRate,
    noise: Option<NoiseLoop>,
    phone: Option<Phone>,
    loss: Loss,
    jitter: Jitter,
}

impl ImpairedLine {
    /// Noise is set against the active level of `caller`, the clips that the caller will say.
    /// Babble is mixed from `talkers`, any speech by other voices; no other noise needs them.
    pub fn new(
        settings: &LineSettings,
        rate: SampleRate,
        caller: &[&Pcm],
        talkers: &[&Pcm],
    ) -> Result<Self, LineError> {
        settings.validate().map_err(LineError::Setting)?;
        // Each effect has its own stream, so that turning one on leaves the others as they were.
        let random = |stream| {
            let mut random = ChaCha8Rng::seed_from_u64(settings.seed);
            random.set_stream(stream);
            random
        };
        let noise = settings.noise.as_ref().map(|noise| {
            let speech = level::active_speech_level(caller).ok_or(LineError::SilentCaller)?;
            let level = speech / 10_f64.powf(noise.snr_db / 20.0);
            NoiseLoop::new(&noise.kind, rate, level, talkers, &mut random(0))
        });
        let most = Duration::from_millis(settings.jitter_ms);
        Ok(Self {
            rate,
            noise: noise.transpose()?,
            phone: settings.preset.map(|LinePreset::Phone| Phone::new(rate)).transpose()?,
            loss: Loss { share: settings.packet_loss, is_losing: false, random: random(1) },
            jitter: Jitter { most, last_hold: Duration::ZERO, random: random(2) },
        })
    }

    /// Turns the mic's next frame, silent or not, into what is sent; a lost frame into silence.
    /// Returns how long past its deadline to hold the one after it. No frame overtakes another.
    pub fn carry(&mut self, frame: &mut [i16]) -> Duration {
        let length = self.rate.duration_of(frame.len());
        if let Some(noise) = &mut self.noise {
            noise.add_to(frame);
        }
        if let Some(phone) = &mut self.phone {
            phone.carry(frame);
        }
        if self.loss.loses_next(length) {
            frame.fill(0);
        }
        self.jitter.next_hold(length)
    }
}

/// Gilbert's model: the line is either losing every packet or none.
#[derive(Clone)]
struct Loss {
    share: f64,
    is_losing: bool,
    random: ChaCha8Rng,
}

impl Loss {
    fn loses_next(&mut self, frame: Duration) -> bool {
        let recovers = frame.div_duration_f64(MEAN_BURST);
        let fails = recovers * self.share / (1.0 - self.share);
        let draw: f64 = self.random.random();
        self.is_losing = if self.is_losing { draw >= recovers } else { draw < fails };
        self.is_losing
    }
}

#[derive(Clone)]
struct Jitter {
    most: Duration,
    last_hold: Duration,
    random: ChaCha8Rng,
}

impl Jitter {
    fn next_hold(&mut self, frame: Duration) -> Duration {
        // On a WebSocket, a late frame holds up those behind it.
        let queued = self.last_hold.saturating_sub(frame);
        self.last_hold = self.most.mul_f64(self.random.random()).max(queued);
        self.last_hold
    }
}
