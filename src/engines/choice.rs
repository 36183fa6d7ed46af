//! Turns the engine that a scenario asks for into a file on this machine.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::language::Language;
use super::{EngineError, EngineOptions};
use crate::models::{Installed, Kind, Model, catalogue, sha256_hex};
use crate::scenario::EngineChoice;

/// The engine that serves a request.
#[derive(Debug, Clone)]
pub struct Chosen<T> {
    pub engine: T,
    /// A line for the user, when the request named something else.
    pub stand_in: Option<String>,
}

impl<T> Chosen<T> {
    pub(crate) fn map<U>(self, change: impl FnOnce(T) -> U) -> Chosen<U> {
        Chosen { engine: change(self.engine), stand_in: self.stand_in }
    }
}

/// A model that is ready to load.
#[derive(Debug, Clone)]
pub(super) struct ModelFile {
    /// The model's name in results: `whisper/base`.
    pub(super) name: String,
    pub(super) path: PathBuf,
    /// Changes when the file's content does.
    pub(super) fingerprint: String,
    /// The model's entry in the catalogue, unless it is the user's own file.
    pub(super) entry: Option<&'static Model>,
}

impl ModelFile {
    pub(super) fn stored(name: String, model: &'static Model, installed: Installed) -> Self {
        Self {
            name,
            fingerprint: installed.fingerprint(),
            path: installed.file,
            entry: Some(model),
        }
    }

    /// The error for a file that its engine refuses.
    pub(super) fn unloadable(&self, reason: impl std::fmt::Display) -> EngineError {
        let fix = match self.entry {
            Some(_) => "; `voxcheck models verify` checks the store",
            None => "",
        };
        EngineError::Unavailable(format!("could not load {}: {reason}{fix}", self.path.display()))
    }
}

#[derive(Clone, Copy)]
pub(super) enum EngineRole<'a> {
    /// A voice in this language, if one is asked for.
    Speech(Option<&'a Language>),
    Transcription,
    Persona,
    Judge,
}

impl EngineRole<'_> {
    fn service(self) -> &'static str {
        match self {
            Self::Speech(_) => "piper",
            Self::Transcription => "whisper",
            Self::Persona | Self::Judge => "llama",
        }
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Speech(_) => "onnx",
            Self::Transcription => "bin",
            Self::Persona | Self::Judge => "gguf",
        }
    }

    fn models(self) -> impl Iterator<Item = &'static Model> {
        catalogue().models.iter().filter(move |model| {
            matches!(
                (self, &model.kind),
                (Self::Speech(_), Kind::Voice { .. })
                    | (Self::Transcription, Kind::Whisper)
                    | (Self::Persona | Self::Judge, Kind::Llama { .. })
            )
        })
    }

    /// A model's name in results: `whisper/base` for `whisper-base`.
    fn name_of(self, model: &str) -> String {
        format!("{}/{}", self.service(), model.strip_prefix("whisper-").unwrap_or(model))
    }

    /// Takes the name in the catalogue or in results, with or without the service.
    fn find(self, name: &str) -> Option<&'static Model> {
        let name = &name.to_lowercase();
        let is_named = |model: &&Model| {
            let full = self.name_of(&model.name);
            [name, &self.name_of(name)].iter().any(|form| form.eq_ignore_ascii_case(&full))
        };
        self.models().find(is_named)
    }

    fn is_path(self, model: &str) -> bool {
        let extension = Path::new(model).extension();
        extension.is_some_and(|extension| extension.eq_ignore_ascii_case(self.extension()))
            || ["/", "./", "../"].iter().any(|start| model.starts_with(start))
    }
}

pub(super) fn choose(
    options: &EngineOptions,
    role: EngineRole,
    choice: &EngineChoice,
) -> Result<Chosen<ModelFile>, EngineError> {
    let service = choice.service.as_deref();
    let is_ours = service.is_none_or(|service| service.eq_ignore_ascii_case(role.service()));
    if is_ours && choice.factory.is_none() {
        let exactly = |engine| Chosen { engine, stand_in: None };
        let Some(name) = choice.model.as_deref() else {
            return default_file(options, role).map(exactly);
        };
        if role.is_path(name) {
            let allowed = options.own_models.as_ref();
            if allowed.is_some_and(|files| !files.iter().any(|file| file == Path::new(name))) {
                return Err(EngineError::Unavailable(format!(
                    "the daemon does not serve {name:?}; add it to `own_models` in its config"
                )));
            }
            return own_file(role, Path::new(name)).map(exactly);
        }
        if let Some(model) = role.find(name) {
            return stored_file(options, role, model).map(exactly);
        }
        // Pipecat has a `whisper` service too, with more models than the catalogue.
        if service.is_some() && !matches!(role, EngineRole::Transcription) {
            let (service, names) = (role.service(), offer(role));
            return Err(EngineError::Unavailable(format!("{service} has no {name:?}; {names}")));
        }
    }

    let asked = [choice.factory.as_deref().or(service), choice.model.as_deref()];
    let asked = asked.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let asked = asked.escape_debug();
    if options.strict {
        return Err(EngineError::Unavailable(format!(
            "{asked} is not a local engine, and --strict-engines allows no stand-in; \
             with `service: {}`, {}",
            role.service(),
            offer(role)
        )));
    }
    let engine = default_file(options, role)?;
    Ok(Chosen { stand_in: Some(format!("{} stands in for {asked}", engine.name)), engine })
}

fn offer(role: EngineRole) -> String {
    let names = Vec::from_iter(role.models().map(|model| &*model.name));
    format!("name one of {}, or the path of a .{} file", names.join(", "), role.extension())
}

fn default_file(options: &EngineOptions, role: EngineRole) -> Result<ModelFile, EngineError> {
    let defaults = catalogue().defaults(options.profile);
    let model = match role {
        EngineRole::Speech(Some(language)) => voice_for(options, language)?,
        EngineRole::Speech(None) => catalogue().known(&defaults.voice),
        EngineRole::Transcription => catalogue().known(&defaults.whisper),
        EngineRole::Persona => catalogue().known(&defaults.persona),
        EngineRole::Judge => catalogue().known(&defaults.judge),
    };
    stored_file(options, role, model)
}

/// An installed voice before a missing one, then the right region, then the profile's own.
fn voice_for(options: &EngineOptions, wanted: &Language) -> Result<&'static Model, EngineError> {
    let (store, own) = (options.store()?, &catalogue().defaults(options.profile).voice);
    let voices = catalogue().models.iter().filter_map(|model| match &model.kind {
        Kind::Voice { language } => Some((model, Language::new(language))),
        _ => None,
    });
    voices
        .filter(|(_, language)| language.code() == wanted.code())
        .min_by_key(|(model, language)| {
            (store.locate(model).is_err(), language != wanted, model.name != *own)
        })
        .map(|(model, _)| model)
        .ok_or_else(|| {
            EngineError::Unavailable(format!(
                "no voice in the catalogue speaks {wanted}; give `service: piper` and the path \
                 of a Piper voice as `voice:`, or play a recording with `audio:`"
            ))
        })
}

fn stored_file(
    options: &EngineOptions,
    role: EngineRole,
    model: &'static Model,
) -> Result<ModelFile, EngineError> {
    Ok(ModelFile::stored(role.name_of(&model.name), model, installed(options, model)?))
}

fn own_file(role: EngineRole, path: &Path) -> Result<ModelFile, EngineError> {
    let refusal = |reason: &dyn std::fmt::Display| {
        EngineError::Unavailable(format!(
            "cannot use {path:?} as a {} model: {reason}",
            role.service()
        ))
    };
    let name = role.name_of(&path.file_stem().unwrap_or_default().to_string_lossy());
    let path = std::path::absolute(path).map_err(|error| refusal(&error))?;
    let file = path.metadata().map_err(|error| refusal(&error))?;
    if !file.is_file() {
        return Err(refusal(&"it is not a file"));
    }
    // Hashing gigabytes on each run would cost more than a cache saves. Any write moves ctime.
    let identity = (&path, file.len(), file.ino(), file.ctime(), file.ctime_nsec());
    let fingerprint = sha256_hex(format!("{identity:?}").as_bytes());
    Ok(ModelFile { name, path, fingerprint, entry: None })
}

/// The model in the store, or an error that ends in the command that installs it.
pub(super) fn installed(options: &EngineOptions, model: &Model) -> Result<Installed, EngineError> {
    let store = options.store()?;
    store.locate(model).map_err(|absence| {
        let pull = if catalogue().of_profile(options.profile).contains(&model) {
            format!("pull --profile {}", options.profile)
        } else {
            format!("pull {}", model.name)
        };
        EngineError::Unavailable(format!(
            "the model {} is {absence} (store: {}); run `{}`",
            model.name,
            store.folder().display(),
            options.models_command(&pull)
        ))
    })
}
