//! `voxcheck run` and `voxcheck replay`, as a user runs them.

mod exit_codes;
mod files;
mod flags;
mod hearing;
mod output;
mod replay;
mod users_files;

use std::path::Path;
use std::process::Command;

use crate::support::parrot::Parrot;
use crate::support::{Run, Sandbox};

const PASSING: &str = "\
name: echo
scenarios:
  - name: right
    turns:
      - user: Berlin
        expect:
          - event: response
            text_contains: Berlin
";

const FAILING: &str = "\
name: echo
scenarios:
  - name: wrong
    turns:
      - user: Sydney
        expect:
          - event: response
            text_contains: Berlin
            within_ms: 1000
      - user: Never sent
        expect:
          - event: response
";

/// A parrot, and a folder with `pass.yaml` and `fail.yaml`.
struct Desk {
    sandbox: Sandbox,
    bot: Parrot,
}

impl Desk {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("pass.yaml", PASSING);
        sandbox.write("fail.yaml", FAILING);
        Self { sandbox, bot: Parrot::start() }
    }

    /// `voxcheck run` against the parrot, with `arguments` split at spaces.
    fn command(&self, arguments: &str) -> Command {
        self.bot.run_from(&self.sandbox, arguments)
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Every file below `folder`, from it and in order.
    fn files(&self, folder: &str) -> Vec<String> {
        let folder = self.sandbox.path(folder);
        let name = |path: &Path| path.strip_prefix(&folder).unwrap().display().to_string();
        let entries = walkdir::WalkDir::new(&folder).into_iter().map(Result::unwrap);
        let mut files: Vec<_> = entries
            .filter(|entry| entry.path().is_file())
            .map(|entry| name(entry.path()))
            .collect();
        files.sort();
        files
    }
}

/// One field of each record.
fn column(records: &[serde_json::Value], field: &str) -> Vec<String> {
    records.iter().map(|record| record[field].as_str().unwrap().to_owned()).collect()
}
