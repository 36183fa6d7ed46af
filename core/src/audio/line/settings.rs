//! What a scenario asks of the line.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub const PACKET_LOSS: RangeInclusive<f64> = 0.0..=0.8;
pub const MOST_JITTER_MS: u64 = 2_000;
pub const SNR_DB: RangeInclusive<f64> = -20.0..=80.0;

/// What happens to the caller's audio on its way to the bot. The default changes nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LineSettings {
    /// The band and codec.
    pub preset: Option<LinePreset>,
    /// Sound around the caller, through silences too.
    pub noise: Option<Noise>,
    /// The share of frames lost, from 0 to 0.8, in bursts of 100 ms on average.
    pub packet_loss: f64,
    /// Each frame is held back by up to this long, at most 2,000.
    pub jitter_ms: u64,
    /// The same seed gives the same noise, losses and delays.
    pub seed: u64,
}

/// A kind of line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinePreset {
    /// 300 to 3,400 Hz, through G.711 mu-law at 8 kHz.
    Phone,
}

/// Sound added at the caller's mouth, before the line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Noise {
    /// What it sounds like.
    pub kind: NoiseKind,
    /// How far it lies below the caller's active speech level, from -20 to 80.
    pub snr_db: f64,
}

/// What a noise sounds like.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoiseKind {
    /// Equal power in each hertz.
    White,
    /// Equal power in each octave.
    Pink,
    /// Several people talking at once.
    Babble,
    /// A recording, looped.
    File(PathBuf),
}

impl LineSettings {
    /// Names the first value that is out of range.
    pub fn validate(&self) -> Result<(), String> {
        let snr_db = self.noise.as_ref().map_or(0.0, |noise| noise.snr_db);
        let limits = [
            ("packet_loss", self.packet_loss, PACKET_LOSS, " (0.02 is 2%)"),
            ("jitter_ms", self.jitter_ms as f64, 0.0..=MOST_JITTER_MS as f64, ""),
            ("snr_db", snr_db, SNR_DB, ""),
        ];
        for (key, value, range, hint) in limits {
            if !range.contains(&value) {
                let (least, most) = range.into_inner();
                return Err(format!("`{key}` is {value}; it must be from {least} to {most}{hint}"));
            }
        }
        Ok(())
    }
}
