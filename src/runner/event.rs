//! What the runner tells its reporters. Plain data, free of secrets.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ScenarioKind, Summary};
use crate::outcome::Outcome;
use crate::session::Progress;

/// One fact about a plan being run. `run` is an index into the list that `Planned` gave.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RunEvent {
    /// Always first.
    Planned {
        runs: Vec<RunId>,
        concurrency: usize,
    },
    Started {
        run: usize,
    },
    Progress {
        run: usize,
        progress: Progress,
    },
    Finished {
        run: usize,
        result: Box<RunResult>,
    },
    /// Always last.
    Ended(Summary),
}

/// Which run this is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RunId {
    /// The bot's path as its manifest writes it, or its URL without credentials.
    pub(crate) bot: String,
    /// The manifest entry's name, or else `bot`.
    pub(crate) label: String,
    pub(crate) scenario: String,
    pub(crate) kind: ScenarioKind,
    /// From 1.
    pub(crate) attempt: usize,
    /// How many times this bot runs this scenario.
    pub(crate) attempts: usize,
    /// The name of its files: safe in a path, and unique in its plan.
    pub(crate) stem: String,
}

/// What one run came to, and what it left on disk.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunResult {
    pub(crate) outcome: Outcome,
    pub(crate) started_at: jiff::Timestamp,
    /// The whole run, with the start of a spawned bot.
    pub(crate) duration_ms: u64,
    /// Where the call was saved, if it was.
    pub(crate) call_dir: Option<PathBuf>,
    /// A spawned bot's output.
    pub(crate) bot_log: Option<PathBuf>,
    /// The end of that output, when the bot died or never became ready.
    pub(crate) bot_log_tail: Vec<String>,
}
