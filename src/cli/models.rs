//! `voxcheck models`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{DecimalBytes, ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use super::engine_flags::StoreFlags;
use super::warm::warm;
use super::{Exit, Refusal, TypedFlags};
use crate::activity::Activity;
use crate::engines::EngineOptions;
use crate::models::{
    self, Installed, Kind, Model, ModelError, Profile, Pulled, Store, Unusable, catalogue,
};
use crate::report::{FileKind, WriteError, print_line, remark};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    store: StoreFlags,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Shows the catalogue, and what is installed
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Downloads and converts what is missing or damaged
    Pull {
        /// Catalogue names [default: the profile's models]
        names: Vec<String>,
    },
    /// Checks every byte of the installed models, and that a profile that is given is whole
    Verify,
    /// Writes installed models to one tar file, for a machine with no network
    Export {
        /// The archive to write
        file: PathBuf,
        /// Catalogue names [default: the profile's models if one is given, else all installed]
        names: Vec<String>,
    },
    /// Verifies and installs the models of an exported file
    Import {
        /// An archive that `export` wrote
        file: PathBuf,
    },
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    match &args.action {
        Action::List { .. } | Action::Import { .. } => {
            typed.refuse(&["profile"], "on this action, which takes every model")?;
        }
        Action::Pull { names } | Action::Export { names, .. } if !names.is_empty() => {
            typed.refuse(&["profile"], "beside the names of models")?;
        }
        _ => {}
    }
    let options = args.store.options();
    let store = options.store()?;
    match args.action {
        Action::List { json: false } => list(&store)?,
        Action::List { json: true } => list_as_json(&store)?,
        Action::Pull { names } => {
            let models = selected(&names, &options)?;
            pull(&store, &models)?;
            if names.is_empty() {
                pull_optional(&store, &options)?;
            }
            warm(&store, &models, &options);
        }
        Action::Verify => verify(&store, args.store.profile, &options)?,
        Action::Export { file, names } => {
            let mut models = selected(&names, &options)?;
            let present = present(&store);
            if names.is_empty() && args.store.profile.is_none() && !present.is_empty() {
                models = catalogue().with_support(&present);
            } else if names.is_empty() {
                let optional = catalogue().optional_in(options.profile);
                models.extend(optional.into_iter().filter(|model| present.contains(model)));
            }
            export(&store, &models, &file, &options)?;
        }
        Action::Import { file } => warm(&store, &import(&store, &file)?, &options),
    }
    Ok(Exit::Passed)
}

/// The named models, or else the profile's, with all that they need.
fn selected(names: &[String], options: &EngineOptions) -> Result<Vec<&'static Model>, Refusal> {
    if names.is_empty() {
        return Ok(catalogue().of_profile(options.profile));
    }
    let find = |name: &String| {
        catalogue().find(name).ok_or_else(|| {
            let known = Vec::from_iter(catalogue().models.iter().map(|model| &*model.name));
            Refusal::usage(format!("the catalogue has no {name:?}; it has {}", known.join(", ")))
        })
    };
    Ok(catalogue().with_support(&names.iter().map(find).collect::<Result<Vec<_>, _>>()?))
}

/// The models in the store, whole or not.
fn present(store: &Store) -> Vec<&'static Model> {
    let is_present = |model: &&Model| !matches!(store.locate(model), Err(Unusable::Missing));
    catalogue().models.iter().filter(is_present).collect()
}

fn role(model: &Model) -> &'static str {
    match model.kind {
        Kind::Support { .. } => "support",
        Kind::Voice { .. } | Kind::Kokoro { .. } => "speech",
        Kind::Whisper => "transcription",
        Kind::Llama { .. } => "language model",
    }
}

fn profiles(model: &Model) -> Vec<String> {
    catalogue().profiles_of(model).iter().map(ToString::to_string).collect()
}

fn list(store: &Store) -> Result<(), WriteError> {
    let row = |[name, role, profiles, licence, download, state]: [&str; 6]| {
        print_line(&format!(
            "{name:<23} {role:<15} {profiles:<13} {licence:<17} {download:>9}  {state}"
        ))
    };
    row(["NAME", "ROLE", "PROFILES", "LICENCE", "DOWNLOAD", "INSTALLED"])?;
    for model in &catalogue().models {
        let state = match store.locate(model) {
            Ok(installed) => DecimalBytes(installed.size()).to_string(),
            Err(Unusable::Missing) => "no".into(),
            Err(absence) => absence.to_string(),
        };
        let download = DecimalBytes(model.download_size()).to_string();
        let profiles = profiles(model).join(" ");
        row([&model.name, role(model), &profiles, &model.licence, &download, &state])?;
    }
    print_line(&format!("\nStore: {}", store.folder().display()))
}

fn list_as_json(store: &Store) -> Result<(), WriteError> {
    let models = Vec::from_iter(catalogue().models.iter().map(|model| {
        json!({
            "name": model.name,
            "role": role(model),
            "profiles": profiles(model),
            "licence": model.licence,
            "download_bytes": model.download_size(),
            "path": store.locate(model).ok().map(|found| found.file.display().to_string()),
        })
    }));
    print_line(&json!({ "store": store.folder().to_string_lossy(), "models": models }).to_string())
}

fn pull(store: &Store, models: &[&Model]) -> Result<(), Refusal> {
    for model in models {
        print_line(&pull_one(store, model).map_err(Refusal::undecided)?)?;
    }
    Ok(())
}

/// The profile works without these, so a failure is a warning. Later ones may need the one that
/// failed, and are not tried.
fn pull_optional(store: &Store, options: &EngineOptions) -> Result<(), WriteError> {
    let models = catalogue().optional_in(options.profile);
    for (index, model) in models.iter().enumerate() {
        match pull_one(store, model) {
            Ok(news) => print_line(&news)?,
            Err(error) => {
                let left = Vec::from_iter(models[index..].iter().map(|it| &*it.name)).join(" ");
                let fix = options.models_command(&format!("pull {left}"));
                remark(&format!(
                    "warning: {error}\nAll else is installed. For the rest, run `{fix}`"
                ));
                break;
            }
        }
    }
    Ok(())
}

/// Returns the line that says what was done.
fn pull_one(store: &Store, model: &Model) -> Result<String, ModelError> {
    let bar = progress_bar(&model.name);
    if bar.is_hidden() && model.download_size() > 0 && store.locate(model).is_err() {
        remark(&format!("{}: pulling {}", model.name, DecimalBytes(model.download_size())));
    }
    let _activity = Activity::of_hidden(&bar);
    let pulled = models::pull(store, model, &bar);
    bar.finish_and_clear();
    Ok(match pulled? {
        Pulled::AlreadyThere => format!("{}: already installed", model.name),
        Pulled::Installed => format!("{}: installed", model.name),
    })
}

fn progress_bar(name: &str) -> ProgressBar {
    let template = "{msg} {prefix} {wide_bar} {decimal_bytes}/{decimal_total_bytes} {eta}";
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let bar = ProgressBar::no_length().with_style(style).with_prefix(name.to_owned());
    bar.enable_steady_tick(Duration::from_millis(200));
    bar.with_finish(ProgressFinish::AndClear)
}

fn verify(store: &Store, profile: Option<Profile>, options: &EngineOptions) -> Result<(), Refusal> {
    let mut models = present(store);
    if models.is_empty() {
        let fix = options.models_command(&format!("pull --profile {}", options.profile));
        let folder = store.folder().display();
        return Err(Refusal::undecided(format!("{folder} holds no models; run `{fix}`")));
    }
    let needed = profile.into_iter().flat_map(|profile| catalogue().of_profile(profile));
    models.extend(needed.filter(|model| matches!(store.locate(model), Err(Unusable::Missing))));
    verified(store, &models, options).map(drop)
}

/// Reports on each model, and refuses unless all are whole.
fn verified<'a>(
    store: &Store,
    models: &[&'a Model],
    options: &EngineOptions,
) -> Result<Vec<(&'a Model, Installed)>, Refusal> {
    let (mut whole, mut unfit) = (Vec::new(), Vec::new());
    for &model in models {
        let _activity = Activity::begin(format!("checking {}", model.name));
        match store.locate(model).and_then(Installed::verified) {
            Ok(installed) => {
                print_line(&format!("{}: ok", model.name))?;
                whole.push((model, installed));
            }
            Err(absence) => {
                print_line(&format!("{}: {absence}", model.name))?;
                unfit.push(&*model.name);
            }
        }
    }
    if unfit.is_empty() {
        return Ok(whole);
    }
    let fix = options.models_command(&format!("pull {}", unfit.join(" ")));
    Err(Refusal::undecided(format!("{} needs repair; run `{fix}`", store.folder().display())))
}

fn export(
    store: &Store,
    models: &[&Model],
    file: &Path,
    options: &EngineOptions,
) -> Result<(), Refusal> {
    FileKind::ModelArchive.check_replaceable(file)?;
    let models = verified(store, models, options)?;
    let _activity = Activity::begin("writing the archive");
    let exported = models::export(&models, file);
    let sha256 = exported.map_err(|error| match &error {
        ModelError::Io { source, .. } if WriteError::is_lack_of_room(source) => {
            Refusal::undecided(error)
        }
        _ => Refusal::usage(error),
    })?;
    print_line(&format!("wrote {}, with the SHA-256 {sha256}", file.display()))?;
    Ok(())
}

fn import(store: &Store, file: &Path) -> Result<Vec<&'static Model>, Refusal> {
    let _activity = Activity::begin("unpacking and checking the archive");
    let models = models::import(store, file).map_err(|error| match error {
        ModelError::Archive { .. } => Refusal::usage(error),
        _ => Refusal::undecided(error),
    })?;
    for model in &models {
        print_line(&format!("{}: installed", model.name))?;
    }
    Ok(models)
}
