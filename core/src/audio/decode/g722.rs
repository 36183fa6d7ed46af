//! G.722 at 64 kbit/s, the telephone network's wideband codec, which symphonia lacks.

use std::io::Read;

use audio_codec::g722::G722Decoder;

use super::error::Problem;
use super::mono::Mono;
use crate::audio::{Pcm, SampleRate};

/// The samples by which the codec's two filter banks delay the sound.
const DELAY: usize = 22;
const BLOCK_BYTES: usize = 8_000;

pub(super) fn decode(mut bytes: impl Read, channel: Option<usize>) -> Result<Pcm, Problem> {
    let (mut decoder, mut mono) = (G722Decoder::new(), Mono::new(SampleRate::WIDEBAND, channel));
    let mut block = Vec::new();
    while bytes.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block)? > 0 {
        let samples = decoder.decode_frame(&block).into_iter();
        mono.append(&Vec::from_iter(samples.map(|sample| f32::from(sample) / 32_768.0)), 1)?;
        block.clear();
    }
    let mut pcm = mono.pcm;
    pcm.samples.drain(..DELAY.min(pcm.samples.len()));
    Ok(pcm)
}
