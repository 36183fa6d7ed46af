//! The loader, on files written for each test.

mod coverage;
mod folders;
mod matrices;
mod reading;
mod refusals;

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use super::{LoadError, check_paths};
use crate::scenario::{Manifest, ManifestFolders, Plot, Scenario, Turn, WireKind};

const AUDIO: &str = "user: {modality: audio}\njudge: {modality: audio}\n";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    /// The two files that use every key, and what they name.
    fn of_every_key() -> Self {
        let folder = Self::with(&[
            ("every_key.yaml", include_str!("../../../../../tests/check/every_key.yaml")),
            ("manifest.yaml", include_str!("../../../../../tests/check/manifest.yaml")),
            ("phone.yaml", include_str!("../../../../../tests/check/phone.yaml")),
            ("body.yaml", "name: Taylor"),
            ("cat.jpg", ""),
        ]);
        let spec = hound::WavSpec {
            channels: 2,
            sample_rate: 44_100,
            bits_per_sample: 32,
            sample_format: hound::SampleFormat::Float,
        };
        let mut wav = hound::WavWriter::create(folder.path("wait.wav"), spec).unwrap();
        (0..882).for_each(|_| wav.write_sample(0.5f32).unwrap());
        wav.finalize().unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn load(&self, name: &str) -> Result<Vec<Scenario>, LoadError> {
        Scenario::load(self.path(name))
    }

    fn manifest(&self, name: &str) -> Result<Manifest, LoadError> {
        Manifest::load_with(&self.path(name), &ManifestFolders::default(), WireKind::Eval)
    }
}

fn load(yaml: &str) -> Result<Vec<Scenario>, LoadError> {
    Folder::with(&[("a.yaml", yaml)]).load("a.yaml")
}

fn valid(yaml: &str) -> Vec<Scenario> {
    load(yaml).unwrap_or_else(|error| panic!("{error}"))
}

fn warnings(yaml: &str) -> Vec<String> {
    let folder = Folder::with(&[("a.yaml", yaml)]);
    let checked = check_paths(&[folder.path("a.yaml")], None);
    assert!(checked.error.is_none(), "{checked:?}");
    checked.warnings.iter().map(ToString::to_string).collect()
}

/// A file whose first turn is on line 3, and whose second has a check.
fn with_turn(turn: &str) -> String {
    format!("name: a\nturns:\n  - {turn}\n  - expect: [{{event: response}}]\n")
}

fn with_expectation(expectation: &str) -> String {
    with_turn(&format!("{{user: Hi, expect: [{{{expectation}}}]}}"))
}

fn turns(scenario: &Scenario) -> &[Turn] {
    match &scenario.plot {
        Plot::Script(script) => &script.turns,
        _ => panic!("{} is not scripted", scenario.name),
    }
}

/// Asserts that there is one problem, and that it says each of `words`.
#[track_caller]
fn assert_refused<T>(result: Result<T, LoadError>, words: &[&str]) {
    let Err(error) = result else { panic!("accepted, where {words:?} was expected") };
    let shown = error.to_string();
    assert_eq!(error.problems().len(), 1, "{shown}");
    for word in words {
        assert!(shown.contains(word), "no {word:?} in:\n{shown}");
    }
}
