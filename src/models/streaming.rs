//! Converts a language model's weights as they arrive, so that the disk holds only the result.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use sha2::digest::common::hazmat::SerializableState;
use sha2::{Digest, Sha256};

use super::catalogue::RemoteFile;
use super::convert::{LlamaRecipe, Tensor, read_tensor_list};
use super::download::Remote;
use super::{ModelError, at, checksum, sha256_hex};

const BUFFER: usize = 1 << 20;

/// One safetensors file of a model.
pub(super) struct Shard<'a> {
    remote: Remote,
    file: &'a RemoteFile,
    /// Where its first bytes are, if they were fetched ahead.
    head_start: PathBuf,
    pub(super) tensors: Vec<Tensor>,
}

impl<'a> Shard<'a> {
    /// Fetches only the list of its tensors, which is verified with the rest when that arrives.
    pub(super) fn open(
        remote: Remote,
        file: &'a RemoteFile,
        downloads: &Path,
    ) -> Result<Self, ModelError> {
        let head_start = downloads.join(file.name());
        let mut shard = Self { remote, file, head_start, tensors: Vec::new() };
        let tensors = shard.bytes(0).and_then(|mut bytes| read_tensor_list(&mut bytes, file.size));
        shard.tensors = tensors.map_err(|error| shard.failure(error))?;
        Ok(shard)
    }

    fn bytes(&self, from: u64) -> io::Result<impl Read> {
        let mut local =
            File::options().create(true).append(true).read(true).open(&self.head_start)?;
        let have = local.metadata()?.len().clamp(from, self.file.size);
        local.seek(SeekFrom::Start(from))?;
        let bytes = local.take(have - from).chain(self.remote.bytes(have, self.file.size));
        Ok(BufReader::with_capacity(BUFFER, bytes))
    }

    fn failure(&self, error: io::Error) -> ModelError {
        if error.kind() == io::ErrorKind::InvalidData {
            let _ = fs::remove_file(&self.head_start);
        }
        at(&self.head_start)(error)
    }
}

/// How far a conversion has come, so that another pull can go on from there.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    /// A digest of the lists of tensors and the output's header.
    plan: String,
    shard: usize,
    tensor: usize,
    /// SHA-256's state after the shard's bytes before that tensor.
    digest: Vec<u8>,
    written: u64,
}

struct Conversion<'a> {
    recipe: &'a LlamaRecipe,
    out: BufWriter<File>,
    progress: Progress,
    progress_file: PathBuf,
}

/// Leaves the whole model at `output`. Until then the work lies in `downloads`.
pub(super) fn convert(
    recipe: &LlamaRecipe,
    shards: &[Shard<'_>],
    (downloads, output): (&Path, &Path),
    bar: &ProgressBar,
) -> Result<(), ModelError> {
    let part = downloads.join("converted");
    let mut conversion = Conversion::resume(recipe, shards, &part).map_err(at(&part))?;
    let (done, left) = shards.split_at(conversion.progress.shard);
    bar.inc(done.iter().map(|shard| shard.file.size).sum());
    for shard in left {
        let found = conversion.convert(shard, bar).map_err(|error| shard.failure(error))?;
        fs::remove_file(&shard.head_start).map_err(at(&shard.head_start))?;
        if found != shard.file.checksum.hex() {
            fs::remove_file(&part).map_err(at(&part))?;
            let (file, expected) = (shard.file.name().into(), shard.file.checksum.hex().into());
            return Err(ModelError::Checksum { file, expected, found });
        }
        conversion.save(conversion.progress.shard + 1, 0, &Sha256::new()).map_err(at(&part))?;
    }
    // Linked where that can be, so that a pull which is ended before it publishes loses nothing.
    fs::hard_link(&part, output).or_else(|_| fs::rename(&part, output)).map_err(at(output))
}

impl<'a> Conversion<'a> {
    fn resume(recipe: &'a LlamaRecipe, shards: &[Shard<'_>], part: &Path) -> io::Result<Self> {
        let lists = Vec::from_iter(shards.iter().map(|it| (it.file.checksum.hex(), &it.tensors)));
        let plan = sha256_hex(&[format!("{lists:?}").as_bytes(), &recipe.header].concat());
        let (mut out, progress_file) =
            (File::options().create(true).append(true).open(part)?, part.with_extension("json"));
        let length = out.metadata()?.len();
        let saved =
            fs::read(&progress_file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let progress = match saved.filter(|it: &Progress| it.plan == plan && it.written <= length) {
            Some(saved) => {
                out.set_len(saved.written)?;
                saved
            }
            None => {
                File::create(&progress_file)?;
                out.set_len(0)?;
                out.write_all(&recipe.header)?;
                Progress { plan, ..Progress::default() }
            }
        };
        Ok(Self { recipe, out: BufWriter::with_capacity(BUFFER, out), progress, progress_file })
    }

    /// Converts what is left of `shard`, and gives its SHA-256.
    fn convert(&mut self, shard: &Shard<'_>, bar: &ProgressBar) -> io::Result<String> {
        let invalid = |why| io::Error::new(io::ErrorKind::InvalidData, why);
        let first = self.progress.tensor;
        let (from, digest) = match first {
            0 => (0, Sha256::new()),
            _ => {
                let state = self.progress.digest.as_slice().try_into().ok();
                let digest = state.and_then(|state| Sha256::deserialize(state).ok());
                (
                    shard.tensors[first].offset,
                    digest.ok_or(invalid("the saved progress is damaged"))?,
                )
            }
        };
        bar.inc(from);
        let mut bytes = Digesting { source: bar.wrap_read(shard.bytes(from)?), digest };
        if first == 0 && read_tensor_list(&mut bytes, shard.file.size)? != shard.tensors {
            return Err(invalid("it changed between two requests"));
        }
        for (place, tensor) in shard.tensors.iter().enumerate().skip(first) {
            self.save(self.progress.shard, place, &bytes.digest)?;
            self.recipe.write_tensor(tensor, &mut bytes, &mut self.out)?;
        }
        Ok(checksum::hex(&bytes.digest.finalize()))
    }

    /// The output reaches the disk first: after a power cut, a hole in it would pass for weights.
    fn save(&mut self, shard: usize, tensor: usize, digest: &Sha256) -> io::Result<()> {
        self.out.flush()?;
        self.out.get_ref().sync_data()?;
        let (plan, written) = (self.progress.plan.clone(), self.out.get_ref().metadata()?.len());
        self.progress =
            Progress { plan, shard, tensor, digest: digest.serialize().to_vec(), written };
        let draft = self.progress_file.with_extension("draft");
        fs::write(&draft, serde_json::to_vec(&self.progress)?)?;
        fs::rename(draft, &self.progress_file)
    }
}

struct Digesting<R> {
    source: R,
    digest: Sha256,
}

impl<R: Read> Read for Digesting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.digest.update(&buffer[..count]);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tempfile::TempDir;

    use super::super::Quantization;
    use super::super::checksum::Checksum;
    use super::*;

    const TENSOR_BYTES: usize = 64 * 32 * 4;

    fn safetensors(layer: usize) -> Vec<u8> {
        let mut list = serde_json::Map::new();
        for (place, part) in ["up", "down", "gate"].into_iter().enumerate() {
            let offsets = [place * TENSOR_BYTES, (place + 1) * TENSOR_BYTES];
            let tensor = json!({"dtype": "F32", "shape": [64, 32], "data_offsets": offsets});
            list.insert(format!("model.layers.{layer}.mlp.{part}_proj.weight"), tensor);
        }
        let list = serde_json::to_vec(&list).unwrap();
        let values =
            (0..3 * TENSOR_BYTES / 4).flat_map(|n| ((n + layer) as f32).sin().to_le_bytes());
        (list.len() as u64).to_le_bytes().into_iter().chain(list).chain(values).collect()
    }

    /// Converts two shards, of which `arrived` is all that can be had.
    fn pull(folder: &TempDir, arrived: [&[u8]; 2]) -> Result<Vec<u8>, ModelError> {
        let downloads = folder.path();
        let config = json!({"model_type": "llama", "vocab_size": 1, "max_position_embeddings": 8,
            "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "rope_theta": 1,
            "num_attention_heads": 2, "num_key_value_heads": 2, "rms_norm_eps": 0.1});
        let tokenizer = json!({"model": {"vocab": {"a": 0}, "merges": []}, "added_tokens": []});
        let settings = json!({"chat_template": ""});
        for (name, json) in
            [("config", config), ("tokenizer", tokenizer), ("tokenizer_config", settings)]
        {
            fs::write(downloads.join(format!("{name}.json")), json.to_string()).unwrap();
        }
        let files = [0, 1].map(|layer| {
            let (path, whole) = (format!("{layer}.safetensors"), safetensors(layer));
            fs::write(downloads.join(&path), arrived[layer]).unwrap();
            RemoteFile {
                path,
                size: whole.len() as u64,
                checksum: Checksum::Sha256(sha256_hex(&whole)),
            }
        });
        let nowhere =
            || Remote { name: "shard".into(), url: String::new(), authorization: None, mirror: "" };
        let shards = files.each_ref().map(|file| Shard::open(nowhere(), file, downloads).unwrap());
        let tensors = shards.iter().flat_map(|shard| &shard.tensors);
        let recipe = LlamaRecipe::new("m", downloads, (Quantization::Q8_0, ""), tensors).unwrap();
        let output = downloads.join("m.gguf");
        convert(&recipe, &shards, (downloads, &output), &ProgressBar::hidden())?;
        assert!(!shards[1].head_start.exists());
        Ok(fs::read(output).unwrap())
    }

    #[test]
    fn a_conversion_goes_on_from_the_tensor_at_which_it_broke_and_a_wrong_byte_is_found() {
        let (first, second) = (safetensors(0), safetensors(1));
        let unbroken = pull(&TempDir::new().unwrap(), [&first, &second]).unwrap();
        let with_wrong_byte = |whole: &[u8]| {
            let mut bytes = whole.to_vec();
            bytes[whole.len() - 2 * TENSOR_BYTES] ^= 1;
            bytes
        };

        let folder = TempDir::new().unwrap();
        let cut = pull(&folder, [&first, &second[..second.len() - 100]]);
        assert!(matches!(cut, Err(ModelError::Download { .. })));
        // What was converted is not read again, so its damage does not show.
        let resumed = pull(&folder, [&with_wrong_byte(&first), &with_wrong_byte(&second)]);
        assert!(resumed.unwrap() == unbroken);

        let folder = TempDir::new().unwrap();
        let wrong = pull(&folder, [&first, &with_wrong_byte(&second)]);
        assert!(matches!(wrong, Err(ModelError::Checksum { .. })));
        assert!(pull(&folder, [&first, &second]).unwrap() == unbroken);
    }
}
