//! Finds the YAML files under some paths, and tells what each one is.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::node::Node;
use super::place::{folder_of, identity};
use super::problem::{Problems, nearest};
use super::yaml::Document;

const PLOT_KEYS: &[&str] = &["scenarios", "turns", "persona"];
const MANIFEST_KEYS: &[&str] = &["suite", "spawn", "bots_dir", "scenarios_dir"];
/// The keys of `user:`, `judge:` and engine blocks, which folders keep for scenarios to include.
const BLOCK_KEYS: &[&str] = &["modality", "speech", "eval", "transcription", "service", "factory"];

/// A scenario file or a manifest.
pub(super) struct FoundFile {
    pub(super) path: PathBuf,
    pub(super) document: Document,
    /// Whether the user named it, rather than its folder.
    pub(super) is_named: bool,
    pub(super) is_manifest: bool,
}

/// The scenario files and manifests under `paths`, each once. Whatever may be a scenario, however
/// broken, is among them; what the others include or give a bot is not.
pub(super) fn survey(paths: &[PathBuf], problems: &mut Problems) -> Vec<FoundFile> {
    let (mut found, mut seen, mut parts) = (Vec::new(), HashSet::new(), HashSet::new());
    for given in paths {
        let is_named = !given.is_dir();
        for path in if is_named { vec![given.clone()] } else { yaml_files(given, problems) } {
            if !seen.insert(identity(&path)) {
                continue;
            }
            let document = Document::read(&path);
            let root = document.root.as_deref();
            let manifest = root.filter(|root| is_manifest(root));
            if manifest.is_some() || root.is_some_and(may_be_scenario) {
                parts.extend(document.includes.iter().cloned());
            }
            parts.extend(manifest.into_iter().flat_map(|root| runner_bodies(&path, root)));
            found.push(FoundFile { is_manifest: manifest.is_some(), path, document, is_named });
        }
    }
    found.retain_mut(|file| {
        let Some(root) = &file.document.root else { return true };
        let stands_alone = has_any(root, &["name"]) && has_any(root, &["scenarios"]);
        if parts.contains(&identity(&file.path)) && !stands_alone {
            // Files that include each other are all parts, and none would report the cycle.
            problems.absorb(std::mem::take(&mut file.document.problems));
            return false;
        }
        let is_wanted = file.is_named || file.is_manifest || may_be_scenario(root);
        if !is_wanted && !has_any(root, BLOCK_KEYS) {
            let message =
                "passed over a file that holds no scenario, and that nothing here includes";
            problems.file_warning(
                &file.path,
                message,
                "a scenario file has `name:` and `scenarios:`",
            );
        }
        is_wanted
    });
    found
}

/// The files that a manifest gives its bots, whether or not the rest of it is valid.
fn runner_bodies(path: &Path, root: &Node) -> Vec<PathBuf> {
    let entries = root.get("suite").map_or(&[][..], Node::items);
    let bodies = entries.iter().filter_map(|entry| entry.get("runner_body"));
    let names = bodies.filter_map(|body| body.get("path").unwrap_or(body).text());
    names.map(|name| identity(&folder_of(path).join(name))).collect()
}

pub(super) fn is_yaml(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
}

fn yaml_files(folder: &Path, problems: &mut Problems) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_foreign(entry)) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_yaml(entry.path()) => {
                files.push(entry.into_path());
            }
            Ok(_) => {}
            Err(error) => {
                // A link that loops or leads nowhere hides nothing, unless it is named as YAML.
                let path = error.path().unwrap_or(folder);
                let may_hide = !is_hidden(path) && (path.is_dir() || is_yaml(path));
                if let Some(cause) = error.io_error().filter(|_| may_hide || path == folder) {
                    problems.file_error(
                        path,
                        format!("cannot read it: {cause}"),
                        "repair or remove it",
                    );
                }
            }
        }
    }
    files
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Whether `entry` belongs to some tool: hidden, or installed packages.
fn is_foreign(entry: &DirEntry) -> bool {
    is_hidden(entry.path())
        || entry.file_name() == "node_modules"
        || entry.file_type().is_dir() && entry.path().join("pyvenv.cfg").exists()
}

fn has_any(map: &Node, keys: &[&str]) -> bool {
    map.entries().iter().any(|entry| keys.iter().any(|key| entry.key.eq_ignore_ascii_case(key)))
}

/// Whether `map` says what a caller does, if only by a misspelt key.
fn has_plot(map: &Node) -> bool {
    map.entries().iter().any(|entry| nearest(&entry.key, PLOT_KEYS).is_some())
}

pub(super) fn is_manifest(root: &Node) -> bool {
    // A manifest may keep anchors under `scenarios:`, but it has no name.
    let is_scenario =
        has_any(root, &["turns", "persona"]) || has_any(root, &["name"]) && has_plot(root);
    has_any(root, MANIFEST_KEYS) && !is_scenario
}

fn may_be_scenario(root: &Node) -> bool {
    has_any(root, &["name", "success"])
        || has_plot(root)
        || root.items().iter().any(|item| has_plot(item))
}
