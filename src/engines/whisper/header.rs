//! A Whisper file's header. whisper.cpp believes it, and aborts the process on a wrong one.

use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAGIC: u32 = 0x6767_6d6c;
const FREQUENCY_BINS: u32 = 201;
/// Bounds on the sizes in a header, at several times the largest model's.
const MOST_TOKENS: u32 = 1 << 18;
const MOST_SIZE: u32 = 1 << 13;
const MOST_LAYERS: u32 = 1 << 7;

/// Whether the header could be a model's.
pub(super) fn is_plausible(path: &Path) -> bool {
    let mut words = [[0; 4]; 14];
    if File::open(path).and_then(|mut file| file.read_exact(words.as_flattened_mut())).is_err() {
        return false;
    }
    let [magic, tokens, stacks @ .., bands, encoding, filters, bins] =
        words.map(u32::from_le_bytes);
    // The encoder's sizes, and then the decoder's.
    let is_stack = |&[positions, width, heads, layers]: &[u32; 4]| {
        [positions, width, bands].iter().all(|size| (1..=MOST_SIZE).contains(size))
            && (1..=MOST_LAYERS).contains(&layers)
            && width == stacks[1]
            && width.is_multiple_of(heads)
    };
    (magic, filters, bins) == (MAGIC, bands, FREQUENCY_BINS)
        && (1..=MOST_TOKENS).contains(&tokens)
        && stacks.as_chunks().0.iter().all(is_stack)
        // The thousands are the version of the quantization.
        && matches!(encoding % 1_000, 0..=3 | 7..=14)
}
