//! How many of a language model's layers fit on a card, beside the others and the bot.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use indicatif::DecimalBytes;
use llama_cpp_2::gguf::GgufContext;

use super::room::{WORKING_BYTES, reserve, room_on};
use super::{Backend, ggml};
use crate::activity;
use crate::engines::choice::ModelFile;
use crate::engines::llama::MOST_TOKENS_HELD;
use crate::engines::{EngineOptions, lock};

/// The memory that a language model takes on a card.
#[derive(Debug, Clone, Copy)]
struct Footprint {
    /// With the output, which llama.cpp counts as one more.
    layers: u32,
    bytes_per_layer: u64,
}

impl Footprint {
    fn of(path: &Path) -> Option<Self> {
        let header = GgufContext::from_file(path)?;
        let key = |name: &str, kind| {
            Some(header.find_key(name)).filter(|&key| key >= 0 && header.kv_type(key) == kind)
        };
        let family =
            header.val_str(key("general.architecture", llama_cpp_sys_2::GGUF_TYPE_STRING)?)?;
        let count = |name: &str| {
            let key = key(&format!("{family}.{name}"), llama_cpp_sys_2::GGUF_TYPE_UINT32)?;
            Some(u64::from(header.val_u32(key))).filter(|count| (1..1 << 20).contains(count))
        };
        let (layers, width) = (count("block_count")? + 1, count("embedding_length")?);
        let kept_width = count("attention.head_count").map_or(width, |heads| {
            count("attention.key_length").unwrap_or(width / heads)
                * count("attention.head_count_kv").unwrap_or(heads)
        });
        // A key and a value for each token, in half precision.
        let read = MOST_TOKENS_HELD as u64 * kept_width * 2 * 2;
        Some(Self {
            layers: layers as u32,
            bytes_per_layer: path.metadata().ok()?.len() / layers + read,
        })
    }

    /// The layers that fit in `room`, which loses what they take.
    fn claim(self, room: &mut u64) -> u32 {
        let fitting = room.saturating_sub(WORKING_BYTES) / self.bytes_per_layer;
        let layers = fitting.min(self.layers.into());
        if layers > 0 {
            *room -= WORKING_BYTES + layers * self.bytes_per_layer;
        }
        layers as u32
    }
}

impl Backend {
    /// Where the language model in `file` computes. Models get their room in the order of asking.
    pub(in crate::engines) fn fitted_to(self, file: &ModelFile, options: &EngineOptions) -> Self {
        type Ledger = (Option<u64>, HashMap<String, Option<u32>>);
        static LEDGER: LazyLock<Mutex<Ledger>> = LazyLock::new(Mutex::default);

        let Self::Gpu { gpu, layers: None } = self else { return self };
        let (room, fitted) = &mut *lock(&LEDGER);
        let room = room.get_or_insert_with(|| room_on(gpu, options).unwrap_or_default());
        let layers = *fitted.entry(file.fingerprint.clone()).or_insert_with(|| {
            let footprint = Footprint::of(&file.path);
            // A file that cannot be read is refused when it is loaded.
            ggml::take_errors();
            let (all, layers) = (footprint?.layers, footprint?.claim(room));
            activity::note(&format!(
                "{} has {layers} of its {all} layers on {}, which had {} free; {} is left for a bot",
                file.name,
                gpu.name,
                DecimalBytes(gpu.free_bytes.unwrap_or_default() as u64),
                DecimalBytes(reserve(options)),
            ));
            (layers < all).then_some(layers)
        });
        Self::Gpu { gpu, layers }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::random::{self, Architecture};

    #[test]
    fn each_model_takes_the_layers_that_fit_in_what_the_one_before_has_left() {
        let model = Footprint { layers: 41, bytes_per_layer: 200_000_000 };
        let mut room = 12_000_000_000;
        assert_eq!([(); 3].map(|()| model.claim(&mut room)), [41, 13, 0]);
        assert_eq!(room, 0);
    }

    #[test]
    fn a_footprint_is_read_from_the_file_and_counts_what_a_context_holds() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(Footprint::of(file.path()).is_none());
        let gguf = random::gguf(Architecture::SlidingWindow);
        std::fs::write(&file, &gguf).unwrap();
        let footprint = Footprint::of(file.path()).unwrap();
        let expected = gguf.len() / 3 + MOST_TOKENS_HELD * 32 * 4;
        assert_eq!((footprint.layers, footprint.bytes_per_layer), (3, expected as u64));
    }
}
