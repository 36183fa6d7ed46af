//! How the project's own scripts run the tests.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs};

use crate::support::{Run, Sandbox, project_path};

/// Builds nothing, and has the program in `HARNESS` stand for each crate's tests.
const CARGO: &str =
    "#!/bin/sh\nuntil [ \"$1\" = -- ]; do shift; done\nshift\nexec \"$HARNESS\" \"$@\"\n";
const QUICK_TEST: &str = "scripts::the_scripts_parse";

#[test]
fn the_scripts_parse() {
    for script in ["scripts/common.sh", "scripts/quickstart", "scripts/test", ".ci/run"] {
        Run::of(Command::new("bash").arg("-n").arg(project_path(script))).expect_exit(0);
    }
}

#[test]
fn a_filter_that_runs_no_test_fails() {
    let sandbox = Sandbox::new();
    let cargo = sandbox.write("bin/cargo", CARGO);
    fs::set_permissions(cargo, fs::Permissions::from_mode(0o755)).unwrap();
    let run = |arguments: &[&str]| {
        let mut bash = Command::new("bash");
        bash.args(["-c", r#"source "$0" && expect_tests run_tests "$@""#]);
        bash.arg(project_path("scripts/common.sh")).args(arguments);
        Run::of(bash.env("CARGO_HOME", sandbox.dir()).env("HARNESS", env::current_exe().unwrap()))
    };
    run(&[QUICK_TEST]).expect_exit(0);
    run(&[QUICK_TEST, "--skip", "no_such_test", "--quiet"]).expect_exit(0);
    run(&["no_such_test"]).expect_exit(1).expect_output("No test was run");
    run(&[QUICK_TEST, "--ignored"]).expect_exit(1).expect_output("No test was run");
    run(&[QUICK_TEST, "no_such_test"]).expect_exit(1).expect_output("no_such_test in its name");
}
