//! A benchmark on disk: its settings and each call's figures, from which all else follows.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::StoreError;
use super::call_folder::{Versioned, parse_versioned};
use crate::text;

pub(crate) const BENCH: &str = "bench.json";
const MAX_BYTES: u64 = 1 << 30;

/// All that shapes the load on the bot, by name. Two benchmarks are alike if these are equal.
pub(crate) type Settings = BTreeMap<String, Value>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bench {
    pub(crate) settings: Settings,
    pub(crate) calls: Vec<CallFigures>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CallFigures {
    /// Milliseconds by the name of their series. `None` is a wait that never ended.
    pub(crate) figures: BTreeMap<String, Vec<Option<f64>>>,
    /// How much our own lateness may have added to each; 0 if that is negligible.
    pub(crate) doubt_ms: f64,
}

impl CallFigures {
    pub(crate) fn is_unanswered(&self) -> bool {
        let waits = self.figures.iter().filter(|(name, _)| name.ends_with("voice_to_voice_ms"));
        waits.flat_map(|(_, waits)| waits).all(Option::is_none)
    }
}

impl Bench {
    pub(crate) fn save(&self, folder: &Path) -> Result<(), StoreError> {
        let path = folder.join(BENCH);
        let json = serde_json::to_vec(&Versioned::new(self)).map_err(Into::into);
        json.and_then(|json| super::whole_file::write(&path, json))
            .map_err(|error| StoreError::new(&path, error))
    }

    /// Reads the one in the folder `path`, or the file itself.
    pub(crate) fn open(path: &Path) -> Result<Self, StoreError> {
        let path = if path.is_file() { path.to_owned() } else { path.join(BENCH) };
        let text = text::read_file(&path, MAX_BYTES).map_err(|error| {
            StoreError::new(&path, format!("{error}; `voxcheck bench --out DIR` saves a baseline"))
        })?;
        parse_versioned(&text, &path)
    }
}
