//! ggml's number formats, written by ggml's own code.

use std::num::NonZero;
use std::{ptr, thread};

use llama_cpp_sys_2 as ggml;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    F32,
    F16,
    Q4_0,
    Q8_0,
    Q5K,
    Q6K,
}

impl Encoding {
    /// The encoding's number in ggml's files.
    pub(super) fn id(self) -> ggml::ggml_type {
        match self {
            Self::F32 => ggml::GGML_TYPE_F32,
            Self::F16 => ggml::GGML_TYPE_F16,
            Self::Q4_0 => ggml::GGML_TYPE_Q4_0,
            Self::Q8_0 => ggml::GGML_TYPE_Q8_0,
            Self::Q5K => ggml::GGML_TYPE_Q5_K,
            Self::Q6K => ggml::GGML_TYPE_Q6_K,
        }
    }

    /// The values in one block, and its bytes.
    #[allow(unsafe_code)]
    fn block(self) -> (usize, usize) {
        // SAFETY: both look up a valid type in a constant table.
        unsafe { (ggml::ggml_blck_size(self.id()) as usize, ggml::ggml_type_size(self.id())) }
    }

    /// Whether a row of this length is a whole number of blocks.
    pub(super) fn fits(self, row_length: usize) -> bool {
        row_length.is_multiple_of(self.block().0)
    }

    pub(super) fn size_of(self, values: usize) -> usize {
        let (block_values, block_bytes) = self.block();
        values / block_values * block_bytes
    }

    /// As [`Self::encode`], on every core. Blocks are encoded apart, so the bytes are the same.
    pub(super) fn encode_in_parallel(self, values: &[f32]) -> Vec<u8> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let share = values.len().div_ceil(cores).max(1).next_multiple_of(self.block().0);
        thread::scope(|scope| {
            let parts = values.chunks(share).map(|part| scope.spawn(move || self.encode(part)));
            let parts = Vec::from_iter(parts).into_iter();
            parts.flat_map(|part| part.join().expect("whole blocks")).collect()
        })
    }

    #[allow(unsafe_code)]
    pub(super) fn encode(self, values: &[f32]) -> Vec<u8> {
        assert!(self.fits(values.len()));
        let size = self.size_of(values.len());
        // Words, because ggml needs its blocks aligned.
        let mut words = vec![0_u32; size.div_ceil(4)];
        let (source, target) = (values.as_ptr(), words.as_mut_ptr().cast());
        // SAFETY: `values` is one row of whole blocks, `words` has room for its encoding, and
        // none of these types needs an importance matrix.
        unsafe {
            ggml::ggml_quantize_chunk(
                self.id(),
                source,
                target,
                0,
                1,
                values.len() as i64,
                ptr::null(),
            );
        }
        let mut bytes: Vec<u8> = words.into_iter().flat_map(u32::to_ne_bytes).collect();
        bytes.truncate(size);
        bytes
    }
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;

    #[test]
    fn floats_are_little_endian_and_a_q4_block_is_a_scale_and_nibbles() {
        assert_eq!(Encoding::F32.encode(&[1.5]), 1.5_f32.to_le_bytes());
        assert_eq!(Encoding::F16.encode(&[1.5]), f16::from_f32(1.5).to_le_bytes());
        let mut values = [0.0; 32];
        values[0] = -8.0;
        let block = Encoding::Q4_0.encode(&values);
        assert_eq!(block[..2], f16::ONE.to_le_bytes());
        assert_eq!((block[2], &block[3..]), (0x80, &[0x88; 15][..]));
    }

    #[test]
    fn the_bytes_do_not_depend_on_the_number_of_cores() {
        let values = Vec::from_iter((0..256 * 7).map(|index| (index as f32).sin()));
        for encoding in [Encoding::F32, Encoding::Q4_0, Encoding::Q5K] {
            assert_eq!(encoding.encode_in_parallel(&values), encoding.encode(&values));
        }
    }
}
