//! Which files of a folder are read.

use super::*;
use crate::scenario::load_paths;

fn named(name: &str) -> String {
    format!("name: {name}\nturns: [{{expect: [{{event: response}}]}}]\n")
}

fn names(folder: &Folder, paths: &[&str]) -> Result<(Vec<String>, Vec<String>), LoadError> {
    let paths: Vec<_> = paths.iter().map(|path| folder.path(path)).collect();
    let loaded = load_paths(&paths, WireKind::Eval)?;
    let scenarios = loaded.files.into_iter().flat_map(|(_, scenarios)| scenarios);
    Ok((scenarios.map(|scenario| scenario.name).collect(), loaded.warnings))
}

#[test]
fn what_is_not_a_scenario_is_passed_over() {
    let folder = Folder::with(&[
        ("b.yml", "name: b\njudge: !include judge.yaml\nscenarios: [!include parts/entry.yaml]"),
        ("a.yaml", &named("a")),
        ("sub/c.YAML", &named("c")),
        ("judge.yaml", "modality: text"),
        ("unused_user.yaml", "modality: audio"),
        ("parts/entry.yaml", &named("entry")),
        (
            "manifest.yaml",
            "suite: [{bot: b.py, scenarios: [a.yaml], runner_body: {path: body.yaml}}]",
        ),
        ("body.yaml", "name: Taylor"),
        ("rubric.yaml", "name: r\nsuccess: s"),
        (".github/ci.yaml", "name: CI"),
        ("env/pyvenv.cfg", ""),
        ("env/lib/x.yaml", "name: x"),
        ("notes.txt", "name: x"),
    ]);
    assert_eq!(
        names(&folder, &["", "a.yaml"]).unwrap(),
        (["a", "b/entry", "c"].map(String::from).into(), vec![])
    );
    assert_eq!(
        names(&folder, &["b.yml", "judge.yaml"]).unwrap().0,
        ["b/entry"],
        "as from a shell's `*`"
    );
    let checked = check_paths(&[folder.path("")], None);
    assert!(checked.error.is_none(), "{checked:?}");
    assert_eq!((checked.scenarios, checked.rubrics, checked.manifests), (3, 1, 1));
    assert!(
        matches!(&checked.warnings[..], [only] if only.to_string().contains("the bot is absent"))
    );
}

#[test]
fn a_broken_scenario_is_never_passed_over() {
    for broken in [
        "turns: [{user: Hi}]",
        "nmae: b\nscenario: []",
        "Name: b",
        "name: 'b",
        "- name: b\n  turns: [{user: Hi}]",
        "name: b\nsuite: smoke\nturns: [{user: Hi}]",
        "name: b\nturns: !include gone.yaml",
    ] {
        let folder = Folder::with(&[("a.yaml", &named("a")), ("b.yaml", broken)]);
        assert!(
            names(&folder, &[""]).is_err_and(|error| error.to_string().contains("b.yaml")),
            "{broken}"
        );
        assert!(check_paths(&[folder.path("")], None).error.is_some(), "{broken}");
    }
}

#[test]
fn nor_are_files_that_include_each_other_or_a_dead_link() {
    let (b, c) = ("name: b\nturns: !include c.yaml", "name: c\nturns: !include b.yaml");
    let folder = Folder::with(&[("a.yaml", &named("a")), ("b.yaml", b), ("c.yaml", c)]);
    assert!(names(&folder, &[""]).unwrap_err().to_string().contains("leads back"));

    let folder = Folder::with(&[("a.yaml", &named("a"))]);
    std::os::unix::fs::symlink(".", folder.path("loop")).unwrap();
    assert_eq!(names(&folder, &[""]).unwrap().0, ["a"]);
    std::os::unix::fs::symlink("gone", folder.path("b.yaml")).unwrap();
    assert_refused(names(&folder, &[""]), &["b.yaml", "cannot read"]);
}

#[test]
fn a_stray_file_and_a_shared_name_draw_warnings() {
    let folder =
        Folder::with(&[("a.yaml", &named("a")), ("b.yaml", &named("a")), ("empty.yaml", "")]);
    let (names, warnings) = names(&folder, &[""]).unwrap();
    assert_eq!(names, ["a", "a"]);
    assert!(warnings[0].contains("is also a scenario of") && warnings[1].contains("passed over"));
}

#[test]
fn a_path_with_nothing_to_run_is_an_error() {
    let folder = Folder::with(&[
        ("a.yaml", &named("a")),
        ("parts/judge.yaml", "modality: text"),
        ("rubric.yaml", "name: r\nsuccess: s"),
        ("manifest.yaml", "suite: []"),
    ]);
    assert_refused(names(&folder, &["a.yaml", "parts"]), &["nothing to run in this folder"]);
    assert_refused(names(&folder, &["a.yaml", "gone.yaml"]), &["cannot read the file"]);
    assert_refused(names(&folder, &["rubric.yaml"]), &["voxcheck judge"]);
    assert_refused(names(&folder, &["manifest.yaml"]), &["voxcheck suite"]);
    assert_refused(
        check_paths(&[folder.path("parts")], None).error.map_or(Ok(()), Err),
        &["nothing to check"],
    );
}
