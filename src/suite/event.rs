//! What the runner tells its reporters. Plain data, free of secrets.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{RunId, Summary};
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

/// What one run came to, and what it left on disk.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunResult {
    pub(crate) outcome: Outcome,
    pub(crate) started_at: jiff::Timestamp,
    /// The whole run, with the start of a spawned bot.
    pub(crate) duration_ms: u64,
    /// Where the call was saved, if it was.
    pub(crate) call_dir: Option<PathBuf>,
    /// Why each earlier call of this run was invalid.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) invalid: Vec<String>,
    /// A spawned bot's output.
    pub(crate) bot_log: Option<PathBuf>,
    /// The end of that output, when the bot died or never became ready.
    pub(crate) bot_log_tail: Vec<String>,
}
