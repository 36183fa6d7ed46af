//! `voxcheck check`, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

struct Ran {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

/// Runs in `tests/check`, with no home folder and so no model.
fn check(arguments: &[&str]) -> Ran {
    let output = Command::new(env!("CARGO_BIN_EXE_voxcheck"))
        .arg("check")
        .args(arguments)
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/check"))
        .env_clear()
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code(), stdout, stderr }
}

#[test]
fn a_valid_suite_passes_though_its_bot_is_absent() {
    let ran = check(&["suite"]);
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    assert_eq!(ran.stdout, "valid: 1 scenario file, 2 scenarios, 1 manifest, 1 warning\n");
    assert!(
        ran.stderr.starts_with("warning: the bot is absent for 1 of 1 entries"),
        "{}",
        ran.stderr
    );
}

#[test]
fn every_problem_is_shown_at_once_with_its_line_and_a_fix() {
    let ran = check(&["faulty"]);
    assert_eq!((ran.code, &*ran.stdout), (Some(2), ""));
    assert_eq!(ran.stderr, include_str!("check/faulty/expected.txt"));
}

#[test]
fn json_goes_to_stdout_with_the_same_exit_code() {
    let ran = check(&["--json", "faulty"]);
    assert_eq!((ran.code, &*ran.stderr), (Some(2), ""));
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(report["valid"], false);
    assert_eq!(
        report["errors"][0],
        json!({
            "file": "faulty/judge.yaml", "line": 1, "column": 1,
            "message": "unknown key `modalty` in this judge block", "help": "did you mean `modality`?",
        })
    );

    let ran = check(&["--json", "suite"]);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        (ran.code, &report["valid"], &report["scenarios"]),
        (Some(0), &json!(true), &json!(2))
    );
}

#[test]
fn no_path_or_a_missing_one_is_bad_usage() {
    assert_eq!(check(&[]).code, Some(2));
    let ran = check(&["suite", "gone.yaml"]);
    assert_eq!(ran.code, Some(2));
    assert!(ran.stderr.contains("gone.yaml"), "{}", ran.stderr);
}

#[test]
fn the_published_schemas_are_current() {
    for format in ["scenario", "manifest"] {
        let path = format!("{}/schema/{format}.json", env!("CARGO_MANIFEST_DIR"));
        let is_current = check(&["--schema", format]).stdout == fs::read_to_string(&path).unwrap();
        assert!(is_current, "run `voxcheck check --schema {format} > {path}`");
    }
}

#[test]
fn the_manuals_whole_files_are_valid() {
    let folder = tempfile::tempdir().unwrap();
    let blocks = include_str!("../docs/scenarios.md").split("```yaml\n").skip(1);
    let files = blocks
        .filter_map(|block| block.split_once("```")?.0.strip_prefix("# ")?.split_once(".yaml\n"));
    for (name, text) in files {
        fs::write(folder.path().join(format!("{name}.yaml")), text).unwrap();
    }
    let ran = check(&[folder.path().to_str().unwrap()]);
    assert_eq!(ran.stdout, "valid: 2 scenario files, 3 scenarios\n", "{}", ran.stderr);
}
