//! No key is silently dropped: taking one out, or else changing it, changes what is loaded.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::super::format::{MANIFEST, SCENARIO_FILE, UNUSED};
use super::super::shape::Shape;
use super::super::survey::survey;
use super::super::yaml::Document;
use super::super::{Loader, file};
use super::*;

/// A table's noun and one of its keys.
type KeyName = (&'static str, &'static str);

/// What `path` would load as if it held `data`, without the places where things were written.
fn loaded(path: &Path, is_manifest: bool, data: &Value) -> Option<String> {
    let copy = Folder::with(&[("copy.json", &data.to_string())]);
    let root = Document::read(&copy.path("copy.json")).root.unwrap();
    let mut loader = Loader::default();
    let shown = if is_manifest {
        format!("{:?}", loader.manifest(path, &root, &ManifestFolders::default(), WireKind::Eval))
    } else {
        let contents = file::read(path, &root, &mut loader.faults, &mut loader.problems);
        without_locations(json!([contents.scenarios, contents.rubrics])).to_string()
    };
    loader.finish().ok().map(|_| shown)
}

fn without_locations(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_locations).collect(),
        Value::Object(map) => {
            let kept =
                map.into_iter().filter(|(key, value)| key != "location" || value.is_string());
            kept.map(|(key, value)| (key, without_locations(value))).collect()
        }
        scalar => scalar,
    }
}

/// Each key in `data` that is meant to have an effect, whether it takes free text, and the
/// pointer to its mapping.
fn keys_in(data: &Value, shape: &Shape, pointer: &str, found: &mut Vec<(KeyName, bool, String)>) {
    match shape {
        Shape::Either(shapes) => keys_in(data, &shapes[1], pointer, found),
        Shape::List { of, .. } => {
            for (index, item) in data.as_array().into_iter().flatten().enumerate() {
                keys_in(item, of, &format!("{pointer}/{index}"), found);
            }
        }
        Shape::Map(table) => {
            for key in table.keys.iter().filter(|key| key.about != UNUSED) {
                let Some(value) = data.get(key.name) else { continue };
                let is_text = matches!(key.shape, Shape::Text);
                found.push(((table.noun, key.name), is_text, pointer.to_owned()));
                keys_in(value, &key.shape, &format!("{pointer}/{}", key.name), found);
            }
        }
        _ => {}
    }
}

/// Tries each kind of key that the files under `folder` use, and returns the kinds.
fn assert_each_key_counts(folder: &Path) -> BTreeSet<KeyName> {
    let (mut used, mut counted) = (BTreeSet::new(), BTreeSet::new());
    for found in survey(&[folder.to_owned()], &mut Default::default()) {
        let shape = if found.is_manifest { &*MANIFEST } else { &*SCENARIO_FILE };
        let Shape::Map(table) = shape else { unreachable!() };
        let mut data = found.document.root.unwrap().to_json();
        let is_known = |name: &String| table.keys.iter().any(|key| key.name == name);
        data.as_object_mut().unwrap().retain(|name, _| is_known(name));
        let load = |data: &Value| loaded(&found.path, found.is_manifest, data);
        let mut whole = None;
        let mut keys = Vec::new();
        keys_in(&data, shape, "", &mut keys);
        for (key, is_text, pointer) in keys {
            used.insert(key);
            if counted.contains(&key) {
                continue;
            }
            let whole = whole.get_or_insert_with(|| load(&data));
            assert!(whole.is_some(), "{} does not load", found.path.display());
            let edited = |edit: &dyn Fn(&mut Value)| {
                let mut data = data.clone();
                edit(data.pointer_mut(&pointer).unwrap());
                load(&data)
            };
            let remove = |map: &mut Value| drop(map.as_object_mut().unwrap().remove(key.1));
            let change = |map: &mut Value| {
                map[key.1] = match &map[key.1] {
                    Value::Bool(flag) => json!(!flag),
                    Value::Number(number) => json!(number.as_f64().unwrap() + 1.0),
                    _ => json!("other"),
                }
            };
            // Any text fits its shape, so only code that reads it can refuse other text.
            let is_read =
                |changed: Option<String>| changed != *whole && (changed.is_some() || is_text);
            if edited(&remove) != *whole || is_read(edited(&change)) {
                counted.insert(key);
            }
        }
    }
    assert_eq!(
        used.difference(&counted).collect::<Vec<_>>(),
        [&("", ""); 0],
        "these have no effect"
    );
    counted
}

fn all_keys(shape: &Shape, found: &mut BTreeSet<KeyName>) {
    match shape {
        Shape::Either(shapes) => all_keys(&shapes[1], found),
        Shape::List { of, .. } => all_keys(of, found),
        Shape::Map(table) => {
            for key in table.keys.iter().filter(|key| key.about != UNUSED) {
                found.insert((table.noun, key.name));
                all_keys(&key.shape, found);
            }
        }
        _ => {}
    }
}

#[test]
fn every_key_of_the_format_has_an_effect() {
    let folder = Folder::of_every_key();
    let counted = assert_each_key_counts(&folder.path(""));
    let mut untried = BTreeSet::new();
    all_keys(&SCENARIO_FILE, &mut untried);
    all_keys(&MANIFEST, &mut untried);
    // A file's keys are its scenarios' defaults, and are read by the same code.
    let is_tried = |(noun, name): KeyName| {
        counted.contains(&(noun, name))
            || matches!(noun, "file" | "scenario")
                && (counted.contains(&("file", name)) || counted.contains(&("scenario", name)))
    };
    // A matrix is gone before the keys are read, and has tests of its own.
    untried.retain(|&key| !is_tried(key) && key.1 != "matrix");
    assert_eq!(untried, BTreeSet::new(), "add these to the files in tests/check");
}

mod outside_files {
    use super::*;

    fn folder(variable: &str) -> PathBuf {
        std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set")).into()
    }

    #[test]
    #[ignore = "needs files from outside the project"]
    fn pipecats_own_files_load_with_no_key_dropped() {
        let evals = folder("VOXCHECK_PIPECAT_CORPUS").join("evals");
        let suites =
            ["llm-with-backend", "rcs", "release", "turn-completion"].map(|name| evals.join(name));
        let checked = check_paths(&suites, None);
        assert!(checked.error.is_none(), "{}", checked.error.unwrap());
        assert_eq!((checked.scenario_files, checked.scenarios, checked.manifests), (104, 331, 4));
        for warning in checked.warnings.iter().map(ToString::to_string) {
            assert!(warning.starts_with("the bot is absent"), "{warning}");
        }
        for suite in suites {
            assert!(!assert_each_key_counts(&suite).is_empty());
        }
    }
}
