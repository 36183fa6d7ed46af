//! Each flag in Pipecat's help is in ours.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{Pipecat, Run, Sandbox};

fn flags_in(help: &Run) -> BTreeSet<String> {
    let flag = fancy_regex::Regex::new(r"(?<=\s)--?[a-z][a-z-]*").unwrap();
    let found = flag.find_iter(&help.expect_exit(0).stdout);
    found.map(|flag| flag.unwrap().as_str().to_owned()).collect()
}

#[test]
fn each_command_takes_every_flag_of_pipecats() {
    let sandbox = Sandbox::new();
    for (command, fewest) in [("run", 15), ("suite", 15), ("judge", 8)] {
        let mut pipecat = Command::new(Pipecat::V1_19.python().with_file_name("pipecat"));
        // Wide and plain, so that no flag is cut short or coloured.
        pipecat.env_clear().env("COLUMNS", "400").current_dir(sandbox.dir());
        let theirs = flags_in(&Run::of(pipecat.args(["eval", command, "--help"])));
        let ours = flags_in(&sandbox.voxcheck([command, "--help"]));
        assert!(theirs.len() > fewest, "{theirs:?}");
        assert_eq!(Vec::from_iter(theirs.difference(&ours)), [] as [&str; 0], "{command}");
    }
}
