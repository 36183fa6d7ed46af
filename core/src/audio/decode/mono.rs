//! Gathers decoded audio as one channel, up to the limit on a recording's length.

use std::time::Duration;

use super::error::Problem;
use crate::audio::{Pcm, SampleRate};

const LONGEST: Duration = Duration::from_secs(60 * 60);
/// As many as that at 48 kHz. Silence packs so well that a small file may hold gigabytes.
const MOST_SAMPLES: usize = 60 * 60 * 48_000;

pub(super) struct Mono {
    pub(super) pcm: Pcm,
    /// The channel to keep. With none, all are mixed.
    channel: Option<usize>,
}

impl Mono {
    pub(super) fn new(rate: SampleRate, channel: Option<usize>) -> Self {
        Self { pcm: Pcm { rate, samples: Vec::new() }, channel }
    }

    /// Adds frames of `present` channels.
    pub(super) fn append(&mut self, interleaved: &[f32], present: usize) -> Result<(), Problem> {
        let mixed = match self.channel {
            Some(wanted) if wanted >= present => {
                return Err(Problem::NoSuchChannel { wanted, present });
            }
            Some(wanted) => wanted..wanted + 1,
            None => 0..present,
        };
        let gain = 32_768.0 / mixed.len() as f32;
        let mix = |frame: &[f32]| (frame[mixed.clone()].iter().sum::<f32>() * gain).round() as i16;
        self.pcm.samples.extend(interleaved.chunks_exact(present.max(1)).map(mix));
        let longest = LONGEST.min(self.pcm.rate.duration_of(MOST_SAMPLES));
        if self.pcm.duration() > longest { Err(Problem::TooLong(longest)) } else { Ok(()) }
    }
}
