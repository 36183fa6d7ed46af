//! Reads each file once, and gathers the problems of all.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::file::{self, Contents};
use super::node::Node;
use super::place::identity;
use super::problem::{LoadError, Problem, Problems, quoted};
use super::reader::FaultCache;
use super::survey::is_manifest;
use super::yaml::Document;
use crate::scenario::{Manifest, Scenario, WireKind};

#[derive(Default)]
pub(super) struct Loader {
    pub(super) problems: Problems,
    pub(super) faults: FaultCache,
    /// Each scenario file read so far, by its identity.
    pub(super) files: HashMap<PathBuf, Rc<Contents>>,
    /// Whether a script may have no check, as one that is only timed may.
    pub(super) allows_no_check: bool,
}

impl Loader {
    pub(super) fn open(&mut self, document: Document) -> Option<Rc<Node>> {
        self.problems.absorb(document.problems);
        let root = document.root?;
        if root.is_null() {
            let help = "write `name:` and `scenarios:`, or for a manifest `suite:`";
            self.problems.file_error(&root.place.source.path, "the file is empty", help);
            return None;
        }
        Some(root)
    }

    /// Reads a scenario file, from `parsed` if that is at hand.
    pub(super) fn file(&mut self, path: &Path, parsed: Option<Document>) -> Rc<Contents> {
        let file = identity(path);
        if let Some(known) = self.files.get(&file) {
            return known.clone();
        }
        let contents = match self.open(parsed.unwrap_or_else(|| Document::read(path))) {
            Some(root) if is_manifest(&root) => {
                let message = "this is a manifest, not a scenario file";
                self.problems.file_error(path, message, "run it with `voxcheck suite`");
                Contents::default()
            }
            Some(root) => {
                let contents = file::read(path, &root, &mut self.faults, &mut self.problems);
                for (name, place) in contents.unchecked.iter().filter(|_| !self.allows_no_check) {
                    let message = format!("{} checks nothing, so it could not fail", quoted(name));
                    let help = "add `expect: [{event: response}]` or `budgets:` to a turn";
                    self.problems.error(place, message, help);
                }
                contents
            }
            None => Contents::default(),
        };
        self.files.entry(file).or_insert(Rc::new(contents)).clone()
    }

    /// `scenarios` as calls over `wire`. What that cannot carry is an error.
    pub(super) fn over(&mut self, wire: WireKind, scenarios: &[Scenario]) -> Vec<Scenario> {
        let calls = Vec::from_iter(scenarios.iter().map(|it| Scenario { wire, ..it.clone() }));
        for part in calls.iter().flat_map(Scenario::uncarried) {
            let at = part.location.expect("what was read from a file has a location");
            self.problems.error_at(at, &part.message, &part.fix);
        }
        calls
    }

    /// Reports a lack, unless an error already accounts for it.
    pub(super) fn require(&mut self, is_met: bool, path: &Path, message: &str, help: &str) {
        if !is_met && !self.problems.has_errors() {
            self.problems.file_error(path, message, help);
        }
    }

    pub(super) fn warn_of_absent_bots(&mut self, path: &Path, manifest: &Manifest) {
        let absent: Vec<_> =
            manifest.entries.iter().filter(|entry| !entry.bot_path.exists()).collect();
        if let Some(first) = absent.first() {
            let (count, all, bot) =
                (absent.len(), manifest.entries.len(), first.bot_path.display());
            let message =
                format!("the bot is absent for {count} of {all} entries, the first being {bot}");
            self.problems.file_warning(path, message, "`bot:` is found under `bots_dir`");
        }
    }

    /// The warnings, if there was no error.
    pub(super) fn finish(self) -> Result<Vec<String>, LoadError> {
        let (error, warnings) = self.problems.finish();
        error.map_or_else(|| Ok(warnings.iter().map(Problem::to_string).collect()), Err)
    }
}
