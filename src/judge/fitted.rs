//! The file of thresholds that `calibrate --fit` keeps in the model store.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::thresholds::Thresholds;
use super::{METHOD, Subject, Verdict};
use crate::engines::{EngineError, Engines, LanguageModelFile};
use crate::text;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Fitted {
    method: u32,
    model: String,
    #[serde(flatten)]
    pub(super) thresholds: Thresholds,
}

impl Fitted {
    pub(super) fn new(thresholds: Thresholds, model: &LanguageModelFile) -> Self {
        Self { method: METHOD, model: model.fingerprint.clone(), thresholds }
    }

    /// A fit to an earlier method's prompts still decides, but is sure only of what the built-in
    /// thresholds are sure of too.
    pub(super) fn verdict(&self, subject: Subject, evidence: &Evidence) -> Verdict {
        let mut verdict = self.thresholds.verdict(subject, evidence);
        if self.method < METHOD {
            let built_in = Thresholds::default().verdict(subject, evidence);
            verdict.unsure |= built_in.unsure || built_in.passed() != verdict.passed();
        }
        verdict
    }

    /// Where the thresholds fitted for `model` are kept: in the model store, by its name.
    pub(super) fn path(engines: &Engines, model: &LanguageModelFile) -> Option<PathBuf> {
        let name = model.name.replace(|c: char| !c.is_alphanumeric() && c != '.', "-");
        Some(engines.options().store().ok()?.folder().join(format!("{name}.thresholds.json")))
    }

    /// The fit in `path`, if there is such a file.
    pub(super) fn load(
        path: &Path,
        model: &LanguageModelFile,
    ) -> Result<Option<Self>, EngineError> {
        let unusable = |cause: &dyn std::fmt::Display| {
            EngineError::Unavailable(format!(
                "cannot use {}: {cause}; delete it, or run `voxcheck calibrate --fit` again",
                path.display()
            ))
        };
        let json = match text::read_file(path, 1 << 16) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|error| unusable(&error))?,
        };
        let fitted: Self = serde_json::from_str(&json).map_err(|error| unusable(&error))?;
        let Thresholds { slope, unsure_below, .. } = fitted.thresholds;
        if fitted.method > METHOD || fitted.model != model.fingerprint {
            return Err(unusable(&"it was fitted for another model file, or by a later voxcheck"));
        } else if slope <= 0.0 || !(0.0..=1.0).contains(&unsure_below) {
            return Err(unusable(&"slope must be above 0, and unsure_below from 0 to 1"));
        }
        Ok(Some(fitted))
    }

    pub(super) fn save(&self, path: &Path) -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        // Renamed into place, since a run may be reading it.
        let draft = path.with_added_extension(std::process::id().to_string());
        fs::write(&draft, serde_json::to_string_pretty(self)? + "\n")?;
        fs::rename(draft, path)
    }
}
