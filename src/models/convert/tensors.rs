//! Reads safetensors files in pieces.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::rc::Rc;

use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::Metadata;

pub(super) struct Tensor {
    pub(super) name: String,
    /// Slowest dimension first.
    pub(super) shape: Vec<usize>,
    dtype: Dtype,
    file: Rc<File>,
    offset: u64,
}

/// The tensors of every safetensors file in `folder`, in the order in which they are stored.
pub(super) fn tensors_in(folder: &Path) -> io::Result<Vec<Tensor>> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| entry.map(|entry| entry.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "safetensors"));
    paths.sort();

    let mut tensors = Vec::new();
    for path in paths {
        let mut file = File::open(path)?;
        let mut header_size = [0; 8];
        file.read_exact(&mut header_size)?;
        let header_size = u64::from_le_bytes(header_size);
        let mut header = Vec::new();
        (&file).take(header_size).read_to_end(&mut header)?;
        let header: Metadata = serde_json::from_slice(&header)?;

        let file = Rc::new(file);
        let mut listed = Vec::from_iter(header.tensors());
        listed.sort_by_key(|(_, info)| info.data_offsets);
        tensors.extend(listed.into_iter().map(|(name, info)| Tensor {
            name,
            shape: info.shape.clone(),
            dtype: info.dtype,
            file: Rc::clone(&file),
            offset: 8 + header_size + info.data_offsets.0 as u64,
        }));
    }
    Ok(tensors)
}

impl Tensor {
    pub(super) fn row_length(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    pub(super) fn value_count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The bytes that this many of the tensor's values take in the source.
    pub(super) fn source_size(&self, values: usize) -> u64 {
        (values * self.dtype.bitsize() / 8) as u64
    }

    /// The tensor's values, `rows` rows at a time.
    pub(super) fn chunks(&self, rows: usize) -> impl Iterator<Item = io::Result<Vec<f32>>> {
        let (step, total) = (rows * self.row_length(), self.value_count());
        (0..total).step_by(step).map(move |start| self.read(start, step.min(total - start)))
    }

    fn read(&self, start: usize, count: usize) -> io::Result<Vec<f32>> {
        let mut bytes = vec![0; self.source_size(count) as usize];
        self.file.read_exact_at(&mut bytes, self.offset + self.source_size(start))?;
        let pairs = bytes.as_chunks().0.iter();
        Ok(match self.dtype {
            Dtype::F32 => bytes.as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)).collect(),
            Dtype::F16 => pairs.map(|&x| f16::from_le_bytes(x).to_f32()).collect(),
            Dtype::BF16 => pairs.map(|&x| bf16::from_le_bytes(x).to_f32()).collect(),
            other => return Err(io::Error::other(format!("{} is {other:?}", self.name))),
        })
    }
}
