//! The models that voxcheck knows by name, read from `models/catalogue.toml`.

use std::collections::BTreeMap;
use std::env::consts::ARCH;
use std::fmt;
use std::sync::LazyLock;

use serde::Deserialize;

use super::checksum::{Checksum, sha256_hex};
use super::convert::Quantization;

pub(crate) const ONNX_RUNTIME: &str = "onnxruntime";
pub(crate) const SILERO: &str = "silero-vad";
pub(crate) const ESPEAK_DATA: &str = "espeak-data";
pub(crate) const KOKORO: &str = "kokoro-82m";
pub(crate) const KOKORO_VOICES: &str = "kokoro-voices";

/// Which models serve where a scenario names none.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Profile {
    /// The smallest models, to test the plumbing. This profile's language model cannot judge.
    Tiny,
    /// Models that suit a machine with no GPU.
    #[default]
    Cpu,
    /// Larger models.
    Gpu,
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Tiny => "tiny",
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
        })
    }
}

pub(crate) fn catalogue() -> &'static Catalogue {
    static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
        toml::from_str(include_str!("../../models/catalogue.toml")).expect("a valid catalogue")
    });
    &CATALOGUE
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Catalogue {
    profiles: BTreeMap<Profile, Defaults>,
    pub(crate) models: Vec<Model>,
}

/// A profile's models, by name.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Defaults {
    pub(crate) voice: String,
    pub(crate) whisper: String,
    pub(crate) persona: String,
    pub(crate) judge: String,
    #[serde(default)]
    also: Vec<String>,
    #[serde(default)]
    optional: Vec<String>,
}

impl Catalogue {
    pub(crate) fn find(&self, name: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.name.eq_ignore_ascii_case(name))
    }

    /// A model that the code or the catalogue itself names.
    pub(crate) fn known(&self, name: &str) -> &Model {
        self.find(name).expect("a name in the catalogue")
    }

    pub(crate) fn defaults(&self, profile: Profile) -> &Defaults {
        &self.profiles[&profile]
    }

    /// Everything that a profile needs.
    pub(crate) fn of_profile(&self, profile: Profile) -> Vec<&Model> {
        let Defaults { voice, whisper, persona, judge, also, .. } = self.defaults(profile);
        let names = [voice, whisper, persona, judge].into_iter().chain(also);
        self.with_support(&names.map(|name| self.known(name)).collect::<Vec<_>>())
    }

    /// What is pulled with a profile, though the profile is whole without it.
    pub(crate) fn optional_in(&self, profile: Profile) -> Vec<&Model> {
        let named = Vec::from_iter(self.defaults(profile).optional.iter().map(|it| self.known(it)));
        let (mut models, needed) = (self.with_support(&named), self.of_profile(profile));
        models.retain(|model| !needed.contains(model));
        models
    }

    pub(crate) fn profiles_of(&self, model: &Model) -> Vec<Profile> {
        let profiles = self.profiles.keys().copied();
        let all_of = |profile| [self.of_profile(profile), self.optional_in(profile)].concat();
        profiles.filter(|&profile| all_of(profile).contains(&model)).collect()
    }

    /// `models` and what they need to run, each once, in the catalogue's order.
    pub(crate) fn with_support(&self, models: &[&Model]) -> Vec<&Model> {
        let is_needed = |other: &&Model| {
            models.iter().any(|model| model == other || model.needs().contains(&&*other.name))
        };
        self.models.iter().filter(is_needed).collect()
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    pub(crate) name: String,
    pub(crate) licence: String,
    pub(crate) kind: Kind,
    pub(super) source: Source,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum Kind {
    /// Something that an engine needs beside its model.
    Support {
        file: String,
    },
    Voice {
        language: String,
    },
    Kokoro {
        voices: Vec<String>,
    },
    Whisper,
    Llama {
        can_judge: bool,
        quantization: Quantization,
        pre_tokenizer: String,
    },
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum Source {
    Hub { repository: String, revision: String, files: Vec<RemoteFile> },
    Wheel(Wheel),
    Npm(NpmPackage),
    Espeak { version: String },
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wheel {
    /// Its name in a package index.
    pub(super) project: String,
    /// Each file's path in the wheel, and its name in the store.
    pub(super) members: Vec<(String, String)>,
    /// The wheel for each processor, or for `any`.
    builds: BTreeMap<String, RemoteFile>,
}

impl Wheel {
    pub(super) fn for_this_machine(&self) -> Option<&RemoteFile> {
        self.builds.get(ARCH).or_else(|| self.builds.get("any"))
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NpmPackage {
    /// The name and the version: `name@1.2.3`.
    pub(super) spec: String,
    pub(super) file: RemoteFile,
    /// The files and folders to take. Each file goes by its own name in the store.
    pub(super) members: Vec<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RemoteFile {
    pub(super) path: String,
    pub(super) size: u64,
    pub(super) checksum: Checksum,
}

impl RemoteFile {
    pub(super) fn name(&self) -> &str {
        self.path.rsplit_once('/').map_or(&self.path, |(_, name)| name)
    }
}

impl Model {
    /// The file that the model's engine opens.
    pub(super) fn main_file(&self) -> String {
        match &self.kind {
            Kind::Support { file } => file.clone(),
            Kind::Voice { .. } => format!("{}.onnx", self.name),
            Kind::Kokoro { .. } => "model.onnx".into(),
            Kind::Whisper => format!("{}.bin", self.name),
            Kind::Llama { .. } => format!("{}.gguf", self.name),
        }
    }

    fn needs(&self) -> &'static [&'static str] {
        match self.kind {
            Kind::Voice { .. } => &[ONNX_RUNTIME, ESPEAK_DATA],
            Kind::Kokoro { .. } => &[ONNX_RUNTIME, ESPEAK_DATA, KOKORO_VOICES],
            Kind::Whisper => &[ONNX_RUNTIME, SILERO, ESPEAK_DATA],
            Kind::Support { .. } | Kind::Llama { .. } => &[],
        }
    }

    fn remote_files(&self) -> Vec<&RemoteFile> {
        match &self.source {
            Source::Hub { files, .. } => files.iter().collect(),
            Source::Wheel(wheel) => wheel.for_this_machine().into_iter().collect(),
            Source::Npm(package) => vec![&package.file],
            Source::Espeak { .. } => Vec::new(),
        }
    }

    pub(crate) fn download_size(&self) -> u64 {
        self.remote_files().iter().map(|file| file.size).sum()
    }

    /// A digest of all that decides the installed files, to tell when a store is out of date.
    pub(super) fn recipe(&self) -> String {
        let mut parts: Vec<&str> =
            self.remote_files().iter().map(|file| file.checksum.hex()).collect();
        match &self.source {
            Source::Hub { .. } => {}
            Source::Wheel(wheel) => parts.extend(wheel.members.iter().map(|(path, _)| &**path)),
            Source::Npm(package) => parts.extend(package.members.iter().map(String::as_str)),
            Source::Espeak { version } => parts.push(version),
        }
        if let Kind::Llama { quantization, pre_tokenizer, .. } = &self.kind {
            parts.extend([quantization.name(), pre_tokenizer]);
        }
        sha256_hex(parts.join("\n").as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn each_profile_has_a_model_of_each_kind_and_their_support() {
        for &profile in Profile::value_variants() {
            let defaults = catalogue().defaults(profile);
            let kind = |name| &catalogue().known(name).kind;
            assert!(matches!(kind(&defaults.voice), Kind::Voice { .. }));
            assert!(matches!(kind(&defaults.whisper), Kind::Whisper));
            assert!(matches!(kind(&defaults.persona), Kind::Llama { .. }));
            assert!(matches!(kind(&defaults.judge), Kind::Llama { .. }));
            for name in [ONNX_RUNTIME, SILERO, ESPEAK_DATA] {
                assert!(catalogue().of_profile(profile).contains(&catalogue().known(name)));
            }
        }
    }

    #[test]
    fn each_hub_source_is_pinned_to_a_commit() {
        for model in &catalogue().models {
            if let Source::Hub { revision, .. } = &model.source {
                assert!(revision.len() == 40 && revision.chars().all(|c| c.is_ascii_hexdigit()));
            }
        }
    }

    #[test]
    fn the_espeak_data_is_that_of_the_linked_crate() {
        let Source::Espeak { version } = &catalogue().known(ESPEAK_DATA).source else { panic!() };
        let pin = format!("espeak-ng = {{ version = \"={version}\"");
        assert!(include_str!("../../Cargo.toml").contains(&pin));
    }
}
