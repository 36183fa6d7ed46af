//! Runs the binary in a folder of its own, untouched by the developer's settings.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt, fs};

use tempfile::TempDir;

/// Enough to find programs and the default model store.
const INHERITED: [&str; 4] = ["PATH", "HOME", "XDG_DATA_HOME", "VOXCHECK_MODELS"];

/// A temporary working folder, with an empty cache kept apart from it.
pub struct Sandbox {
    folder: TempDir,
    cache: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let temporary = || TempDir::new().expect("a temporary folder");
        Self { folder: temporary(), cache: temporary() }
    }

    pub fn dir(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.dir().join(relative)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().expect("a folder")).expect("the folder is made");
        fs::write(&path, contents).expect("the file is written");
        path
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    /// The records of a JSON Lines file, such as `out/results.jsonl`.
    pub fn read_json_lines(&self, relative: &str) -> Vec<serde_json::Value> {
        super::json_lines(&self.read(relative))
    }

    /// The binary on the `tiny` profile, for a test that sets more or must not wait for the end.
    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_voxcheck"));
        command
            .current_dir(self.dir())
            .stdin(Stdio::null())
            .env_clear()
            .envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))))
            .env("XDG_CACHE_HOME", self.cache.path())
            .env("VOXCHECK_PROFILE", "tiny")
            .env("BOT_MODELS", super::pipecat_bot::models_dir()); // for bots that a suite spawns
        command
    }

    /// Runs the binary to its end.
    pub fn voxcheck(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        Run::of(self.command().args(arguments))
    }
}

/// What a finished command printed and returned.
pub struct Run {
    command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The lines of standard error that name slow work, which depend on the machine's load.
    notes: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let stderr = String::from_utf8_lossy(&output.stderr);
        let (notes, stderr) =
            stderr.split_inclusive('\n').partition(|line| line.starts_with("voxcheck: "));
        Self {
            command: words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" "),
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr,
            notes,
        }
    }

    #[track_caller]
    pub fn expect_exit(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts that `text` is on standard output or standard error.
    #[track_caller]
    pub fn expect_output(&self, text: &str) -> &Self {
        let streams = [&self.stdout, &self.stderr, &self.notes];
        assert!(streams.iter().any(|stream| stream.contains(text)), "no {text:?} in {self}");
        self
    }

    /// Standard output as one JSON value a line.
    pub fn json_lines(&self) -> Vec<serde_json::Value> {
        super::json_lines(&self.stdout)
    }

    /// Standard output as one JSON value.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, code, stdout, stderr, notes } = self;
        write!(out, "`{command}`, exit {code:?}\n--- stdout\n{stdout}\n--- stderr\n{notes}{stderr}")
    }
}

/// Asserts that the one run failed as `kind`, with `words` in its reason, and returns the failure.
#[track_caller]
pub fn expect_failure(run: &Run, kind: &str, words: &str) -> serde_json::Value {
    let failure = run.expect_exit(1).json()["failures"][0].clone();
    assert!(
        failure["kind"] == kind && failure["reason"].as_str().unwrap().contains(words),
        "{run}"
    );
    failure
}
