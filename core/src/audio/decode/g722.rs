//! G.722 at 64 kbit/s, the telephone network's wideband codec, which symphonia lacks.

use std::io::Read;

use audio_codec::g722::G722Decoder;

use super::error::Problem;

/// The samples by which the codec's two filter banks delay the sound.
pub(super) const DELAY: u64 = 22;
const BLOCK_BYTES: u64 = 8_000;

/// Gives the samples of each next block, with its one channel.
pub(super) fn blocks(
    mut bytes: impl Read,
) -> impl FnMut() -> Result<Option<(Vec<f32>, usize)>, Problem> {
    let mut decoder = G722Decoder::new();
    move || {
        let mut block = Vec::new();
        bytes.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)?;
        let samples = decoder.decode_frame(&block).into_iter().map(|it| f32::from(it) / 32_768.0);
        Ok((!block.is_empty()).then(|| (samples.collect(), 1)))
    }
}
