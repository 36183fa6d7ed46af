//! A network with only loopback, for a test of SIP.

use std::any::type_name_of_val;
use std::env;
use std::process::Command;

use super::{Run, project_path};

const INSIDE: &str = "VOXCHECK_TEST_ISOLATED";

/// Starts the calling test again in such a network, and there runs `test`.
pub fn isolated(test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let (_, path) = type_name_of_val(&test).split_once("::").expect("the crate's name");
    let mut again = Command::new(project_path("tests/peers/isolate.sh"));
    again.arg(env::current_exe().expect("the tests' own program")).env(INSIDE, "1");
    again.args(["--exact", "--include-ignored", path.trim_end_matches("::{{closure}}")]);
    Run::of(&mut again).expect_exit(0).expect_output("1 passed");
}
