//! The header of a GGUF file, version 3.

use super::encoding::Encoding;

/// The header, and each tensor, is padded to a multiple of this.
pub(super) const ALIGNMENT: usize = 32;

pub(super) enum Value {
    Count(u32),
    Real(f32),
    Flag(bool),
    Text(String),
    Texts(Vec<String>),
    Integers(Vec<i32>),
}

pub(super) struct TensorHeader<'a> {
    pub(super) name: String,
    /// Slowest dimension first.
    pub(super) shape: &'a [usize],
    pub(super) encoding: Encoding,
}

impl TensorHeader<'_> {
    pub(super) fn size(&self) -> usize {
        self.encoding.size_of(self.shape.iter().product())
    }
}

pub(super) fn header(metadata: &[(String, Value)], tensors: &[TensorHeader]) -> Vec<u8> {
    let mut out = Bytes(b"GGUF".to_vec());
    out.word(3).long(tensors.len()).long(metadata.len());
    for (key, value) in metadata {
        out.text(key).value(value);
    }
    let mut offset = 0;
    for tensor in tensors {
        out.text(&tensor.name).word(tensor.shape.len() as u32);
        for &dimension in tensor.shape.iter().rev() {
            out.long(dimension);
        }
        out.word(tensor.encoding.id()).long(offset);
        offset += tensor.size().next_multiple_of(ALIGNMENT);
    }
    out.0.resize(out.0.len().next_multiple_of(ALIGNMENT), 0);
    out.0
}

struct Bytes(Vec<u8>);

impl Bytes {
    const U32: u32 = 4;
    const I32: u32 = 5;
    const F32: u32 = 6;
    const BOOL: u32 = 7;
    const STRING: u32 = 8;
    const ARRAY: u32 = 9;

    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn word(&mut self, word: u32) -> &mut Self {
        self.raw(&word.to_le_bytes())
    }

    fn long(&mut self, long: usize) -> &mut Self {
        self.raw(&(long as u64).to_le_bytes())
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.long(text.len()).raw(text.as_bytes())
    }

    fn array(&mut self, element: u32, length: usize) -> &mut Self {
        self.word(Self::ARRAY).word(element).long(length)
    }

    fn value(&mut self, value: &Value) -> &mut Self {
        match value {
            Value::Count(count) => self.word(Self::U32).word(*count),
            Value::Real(real) => self.word(Self::F32).word(real.to_bits()),
            Value::Flag(flag) => self.word(Self::BOOL).raw(&[u8::from(*flag)]),
            Value::Text(text) => self.word(Self::STRING).text(text),
            Value::Texts(all) => {
                all.iter().fold(self.array(Self::STRING, all.len()), |out, text| out.text(text))
            }
            Value::Integers(all) => all
                .iter()
                .fold(self.array(Self::I32, all.len()), |out, one| out.raw(&one.to_le_bytes())),
        }
    }
}
