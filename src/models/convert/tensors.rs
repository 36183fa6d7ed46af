//! Reads a safetensors file from its start to its end, in pieces.

use std::io::{self, Read};

use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::Metadata;

/// The catalogue's lists are under a hundredth of this.
const LONGEST_LIST: u64 = 8 << 20;
const LONGEST_ROW: usize = 1 << 16;

#[derive(Debug, PartialEq)]
pub(in crate::models) struct Tensor {
    pub(super) name: String,
    /// Slowest dimension first.
    pub(super) shape: Vec<usize>,
    dtype: Dtype,
    /// Where its values begin in the file.
    pub(in crate::models) offset: u64,
}

/// The tensors of a file of `size` bytes, in the order in which their values follow in `source`.
///
/// The file may not have been verified yet.
pub(in crate::models) fn read_tensor_list(
    source: &mut impl Read,
    size: u64,
) -> io::Result<Vec<Tensor>> {
    let invalid =
        || io::Error::new(io::ErrorKind::InvalidData, "it is not the safetensors file expected");
    let mut length = [0; 8];
    source.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let mut json = Vec::new();
    source.take(length.min(LONGEST_LIST)).read_to_end(&mut json)?;
    let list: Metadata = serde_json::from_slice(&json).map_err(|_| invalid())?;

    let mut listed = Vec::from_iter(list.tensors());
    listed.sort_by_key(|(_, info)| info.data_offsets);
    let mut end = 8 + json.len() as u64;
    let mut tensors = Vec::new();
    for (name, info) in listed {
        let tensor = Tensor { name, shape: info.shape.clone(), dtype: info.dtype, offset: end };
        if tensor.shape.contains(&0) || tensor.row_length() > LONGEST_ROW {
            return Err(invalid());
        }
        end = end.saturating_add(tensor.source_size(tensor.value_count()));
        tensors.push(tensor);
    }
    if end == size { Ok(tensors) } else { Err(invalid()) }
}

impl Tensor {
    pub(super) fn row_length(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    fn value_count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The bytes that this many of the tensor's values take in the source.
    fn source_size(&self, values: usize) -> u64 {
        (values * self.dtype.bitsize() / 8) as u64
    }

    /// The tensor's values, which come next in `source`, `rows` rows at a time.
    pub(super) fn chunks(
        &self,
        source: &mut impl Read,
        rows: usize,
    ) -> impl Iterator<Item = io::Result<Vec<f32>>> {
        let (step, total) = (rows * self.row_length(), self.value_count());
        (0..total).step_by(step).map(move |start| self.read(source, step.min(total - start)))
    }

    fn read(&self, source: &mut impl Read, count: usize) -> io::Result<Vec<f32>> {
        let mut bytes = vec![0; self.source_size(count) as usize];
        source.read_exact(&mut bytes)?;
        let pairs = bytes.as_chunks().0.iter();
        Ok(match self.dtype {
            Dtype::F32 => bytes.as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)).collect(),
            Dtype::F16 => pairs.map(|&x| f16::from_le_bytes(x).to_f32()).collect(),
            Dtype::BF16 => pairs.map(|&x| bf16::from_le_bytes(x).to_f32()).collect(),
            other => return Err(io::Error::other(format!("{} is {other:?}", self.name))),
        })
    }
}
