//! Mono 16-bit audio and its clock.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};

const NANOS_PER_SECOND: u128 = 1_000_000_000;

/// Whether a sample reaches -40 dBFS, where every measure starts and stops.
pub fn is_audible(sample: i16) -> bool {
    sample.unsigned_abs() >= 328
}

pub fn to_le_bytes(samples: &[i16]) -> Vec<u8> {
    samples.iter().flat_map(|sample| sample.to_le_bytes()).collect()
}

/// `None` for an odd number of bytes.
pub fn from_le_bytes(bytes: &[u8]) -> Option<Vec<i16>> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    Some(pairs.iter().copied().map(i16::from_le_bytes).collect())
}

/// Samples a second.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct SampleRate(u32);

impl SampleRate {
    /// What Whisper, Silero and a default Pipecat bot listen at.
    pub const WIDEBAND: Self = Self(16_000);
    /// A telephone's.
    pub const NARROWBAND: Self = Self(8_000);
    /// 24 kHz, as most speech synthesis has.
    pub const SUPER_WIDEBAND: Self = Self(24_000);
    /// 48 kHz, Opus's own.
    pub const FULLBAND: Self = Self(48_000);
    const RANGE: RangeInclusive<u32> = 4_000..=384_000;

    /// The rate, if it lies between 4 and 384 kHz.
    pub fn new(hertz: u32) -> Option<Self> {
        Self::RANGE.contains(&hertz).then_some(Self(hertz))
    }

    /// The rate in hertz.
    pub fn hertz(self) -> u32 {
        self.0
    }

    /// How long `samples` last.
    pub fn duration_of(self, samples: usize) -> Duration {
        Duration::from_nanos((samples as u128 * NANOS_PER_SECOND / u128::from(self.0)) as u64)
    }

    /// How many samples begin within `duration`.
    pub fn samples_in(self, duration: Duration) -> usize {
        (duration.as_nanos() * u128::from(self.0)).div_ceil(NANOS_PER_SECOND) as usize
    }
}

impl TryFrom<u32> for SampleRate {
    type Error = String;

    fn try_from(hertz: u32) -> Result<Self, String> {
        let (lowest, highest) = Self::RANGE.into_inner();
        Self::new(hertz)
            .ok_or_else(|| format!("a sample rate of {hertz} Hz is outside {lowest} to {highest}"))
    }
}

/// Mono 16-bit audio.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pcm {
    /// The rate at which `samples` play.
    pub rate: SampleRate,
    /// The signal.
    pub samples: Vec<i16>,
}

impl Pcm {
    /// One channel from interleaved `samples`, as a bot describes them. An error says what is amiss.
    pub(crate) fn mixed_down(hertz: u32, channels: u32, samples: Vec<i16>) -> Result<Self, String> {
        let rate = SampleRate::new(hertz).ok_or_else(|| format!("its rate is {hertz} Hz"))?;
        let channels = channels.max(1) as usize;
        if !samples.len().is_multiple_of(channels) {
            return Err(format!("its samples do not fill {channels} channels"));
        }
        let mean =
            |frame: &[i16]| frame.iter().copied().map(i64::from).sum::<i64>() / channels as i64;
        Ok(Self { rate, samples: samples.chunks(channels).map(|it| mean(it) as i16).collect() })
    }

    #[doc(hidden)]
    pub fn silence(rate: SampleRate, duration: Duration) -> Self {
        Self { rate, samples: vec![0; rate.samples_in(duration)] }
    }

    /// How long it plays.
    pub fn duration(&self) -> Duration {
        self.rate.duration_of(self.samples.len())
    }

    /// When its first and last audible samples play.
    #[doc(hidden)]
    pub fn audible_span(&self) -> Option<(Duration, Duration)> {
        let first = self.samples.iter().position(|&sample| is_audible(sample))?;
        let last = self.samples.iter().rposition(|&sample| is_audible(sample))?;
        Some((self.rate.duration_of(first), self.rate.duration_of(last)))
    }
}
