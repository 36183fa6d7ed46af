//! The one handle through which runs reach the engines.

use std::collections::HashMap;
use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::available_parallelism;

use super::choice::{Role, choose};
use super::{Chosen, DiskCache, EngineError, EngineOptions, lock};
use crate::models::Kind;
use crate::scenario::EngineChoice;

/// Past this, ggml waits for memory and gains little.
const MOST_THREADS: usize = 8;

/// The local engines. Making one loads nothing, and its clones share one copy of each model.
#[derive(Clone, Default)]
pub struct Engines(Arc<Shared>);

#[derive(Default)]
struct Shared {
    options: EngineOptions,
    caches: Mutex<HashMap<String, DiskCache>>,
}

/// A GGUF file that is ready to load.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LanguageModelFile {
    /// As in results: `llama/smollm3-3b`.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    /// Changes when its content does.
    pub(crate) fingerprint: String,
    /// False for a catalogue model that is known to be too small.
    pub(crate) can_judge: bool,
}

impl Engines {
    /// Engines with these settings.
    pub fn new(options: EngineOptions) -> Self {
        Self(Arc::new(Shared { options, ..Shared::default() }))
    }

    pub(crate) fn options(&self) -> &EngineOptions {
        &self.0.options
    }

    /// The threads that one inference may use.
    pub(crate) fn threads(&self) -> usize {
        self.options().threads.map_or_else(|| cores().min(MOST_THREADS), NonZeroUsize::get)
    }

    /// The cache for one kind of result, unless caching is off or has nowhere to go.
    pub(crate) fn cache(&self, room: &str) -> Option<DiskCache> {
        let root = self.options().cache_root()?;
        let mut caches = lock(&self.0.caches);
        Some(caches.entry(room.into()).or_insert_with(|| DiskCache::new(&root, room)).clone())
    }

    pub(crate) fn language_model(
        &self,
        choice: &EngineChoice,
    ) -> Result<Chosen<LanguageModelFile>, EngineError> {
        Ok(choose(self.options(), Role::LanguageModel, choice)?.map(|file| LanguageModelFile {
            can_judge: file
                .entry
                .is_none_or(|model| matches!(model.kind, Kind::Llama { can_judge: true, .. })),
            name: file.name,
            path: file.path,
            fingerprint: file.fingerprint,
        }))
    }
}

impl fmt::Debug for Engines {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Engines").field(self.options()).finish()
    }
}

fn cores() -> usize {
    available_parallelism().map_or(1, NonZeroUsize::get)
}
