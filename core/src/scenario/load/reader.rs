//! What reading one scenario needs at hand.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::field::Field;
use super::place::Place;
use super::problem::{Problems, quoted};
use crate::scenario::modality::{MissingAudio, SpeakingSides};
use crate::scenario::{Budget, ExpectedCall, Measure};

/// What is wrong, if anything, with each recording and pattern tried so far. Files name the same
/// ones many times, and they are slow to try.
#[derive(Default)]
pub(super) struct FaultCache {
    pub(super) recordings: HashMap<PathBuf, Option<String>>,
    pub(super) patterns: HashMap<String, Option<String>>,
}

pub(super) struct Reader<'a> {
    pub(super) problems: &'a mut Problems,
    pub(super) faults: &'a mut FaultCache,
    /// The scenario file's folder.
    pub(super) folder: &'a Path,
    pub(super) name: &'a str,
    pub(super) speaking: SpeakingSides,
    /// Whether the scenario has values from a CSV file.
    pub(super) is_untyped: bool,
}

impl Reader<'_> {
    pub(super) fn refuse_missing_audio(&mut self, at: &Place, lack: Option<MissingAudio>) {
        if let Some(lack) = lack {
            let message = format!("{lack}, but {} uses text there", quoted(self.name));
            self.problems.error(at, message, lack.fix());
        }
    }

    /// Reports each of `keys` that `map` has, where `why` completes the message.
    pub(super) fn refuse(&mut self, map: &Field, keys: &[&str], why: &str, help: &str) {
        for field in map.fields().filter(|field| keys.contains(&field.name) && !field.is_invalid())
        {
            self.problems.error(&field.key, format!("`{}` {why}", field.name), help);
        }
    }

    /// The `budgets:` of a scenario or a turn.
    pub(super) fn budgets(&mut self, owner: &Field) -> Vec<Budget> {
        let read = |field: &Field| {
            let measure = *Measure::ALL.iter().find(|measure| measure.name() == field.name)?;
            let limit = field.as_millis()?;
            self.refuse_missing_audio(&field.key, self.speaking.lack_for_measure(measure));
            Some(Budget { measure, limit, location: Some(field.key.heading()) })
        };
        owner.get("budgets").into_iter().flat_map(Field::fields).filter_map(read).collect()
    }

    /// A function's name alone, or a mapping with `name:` and `args:`.
    pub(super) fn expected_call(&self, call: &Field) -> ExpectedCall {
        let name = call.as_text().map(str::to_owned).or_else(|| call.text("name"));
        ExpectedCall {
            name,
            args: call.data("args").unwrap_or_default(),
            is_untyped: self.is_untyped,
        }
    }
}
