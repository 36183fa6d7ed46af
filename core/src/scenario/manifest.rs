//! A suite's manifest: which bots to spawn, and what to run against each.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::Scenario;

/// A manifest with its scenarios loaded. Its paths are absolute, since a bot may be started in
/// another folder.
#[derive(Debug, Clone, PartialEq)]
pub struct Manifest {
    pub entries: Vec<SuiteEntry>,
    /// The command that starts a bot, with `{python}`, `{bot}` and `{port}` to fill in.
    pub spawn: Option<String>,
    pub python: Option<String>,
    /// How many runs go at once.
    pub concurrency: usize,
    /// If given, even as 1, it replaces each simulation's `runs`.
    pub repeat: Option<usize>,
    pub base_port: Option<u16>,
    pub runs_dir: Option<PathBuf>,
    pub record: bool,
    pub cache_dir: Option<PathBuf>,
    /// What its scenarios drew, ready to print.
    pub warnings: Vec<String>,
}

/// Folders from the command line, which replace the manifest's.
#[derive(Debug, Clone, Default)]
pub struct ManifestFolders {
    pub bots_dir: Option<PathBuf>,
    pub scenarios_dir: Option<PathBuf>,
}

/// One bot and its scenarios.
#[derive(Debug, Clone, PartialEq)]
pub struct SuiteEntry {
    /// The bot as the manifest writes it.
    pub bot: String,
    /// The bot's file, which may be absent.
    pub bot_path: PathBuf,
    pub name: Option<String>,
    /// Where the bot is called, with `{port}` to fill in.
    pub url: String,
    /// The command that starts a bot of its wire, for a manifest that has none.
    pub usual_spawn: &'static str,
    pub runner_body: Option<RunnerBody>,
    /// How many of this entry's runs go at once.
    pub concurrency: Option<usize>,
    /// Each scenario file, with what it holds to run.
    pub files: Vec<(PathBuf, Vec<Scenario>)>,
}

impl SuiteEntry {
    /// What filters and results call it. No label runs a scenario twice.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.bot)
    }
}

/// What a bot is given as `--runner-body`.
#[derive(Debug, Clone, PartialEq)]
pub enum RunnerBody {
    /// A file, in whose folder the bot starts.
    Path(PathBuf),
    /// Data, to be written to a file as JSON.
    Data(Map<String, Value>),
}
