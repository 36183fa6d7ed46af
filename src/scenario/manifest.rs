//! A suite's manifest: which bots to spawn, and what to run against each.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::Scenario;

/// A manifest with its scenarios loaded. Its paths are absolute, since a bot may be started in
/// another folder.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Manifest {
    pub(crate) entries: Vec<SuiteEntry>,
    /// The command that starts a bot, with `{python}`, `{bot}` and `{port}` to fill in.
    pub(crate) spawn: String,
    pub(crate) python: Option<String>,
    /// How many runs go at once.
    pub(crate) concurrency: usize,
    /// If given, even as 1, it replaces each simulation's `runs`.
    pub(crate) repeat: Option<usize>,
    pub(crate) base_port: Option<u16>,
    pub(crate) runs_dir: Option<PathBuf>,
    pub(crate) record: bool,
    pub(crate) cache_dir: Option<PathBuf>,
    /// What its scenarios drew, ready to print.
    pub(crate) warnings: Vec<String>,
}

/// Folders from the command line, which replace the manifest's.
#[derive(Debug, Clone, Default)]
pub(crate) struct ManifestFolders {
    pub(crate) bots_dir: Option<PathBuf>,
    pub(crate) scenarios_dir: Option<PathBuf>,
}

/// One bot and its scenarios.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct SuiteEntry {
    /// The bot as the manifest writes it.
    pub(crate) bot: String,
    /// Its file, which may be absent.
    pub(crate) bot_path: PathBuf,
    pub(crate) name: Option<String>,
    pub(crate) runner_body: Option<RunnerBody>,
    /// How many of this entry's runs go at once.
    pub(crate) concurrency: Option<usize>,
    /// Each scenario file, with what it holds to run.
    pub(crate) files: Vec<(PathBuf, Vec<Scenario>)>,
}

impl SuiteEntry {
    /// What filters and results call it. No label runs a scenario twice.
    pub(crate) fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.bot)
    }
}

/// What a bot is given as `--runner-body`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum RunnerBody {
    /// A file, in whose folder the bot starts.
    Path(PathBuf),
    /// Data, to be written to a file as JSON.
    Data(Map<String, Value>),
}
