//! The bot of `tests/bots/clock`, which logs its true timing.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::{Pipecat, Server, json_lines, project_path, wait_for};

/// A running clock bot, stopped when dropped.
pub struct ClockBot {
    server: Server,
    truth: NamedTempFile,
}

impl ClockBot {
    /// Starts it with the defaults that `flags` give, such as `["--delay-ms", "500"]`.
    pub fn start(flags: &[&str]) -> Self {
        let truth = NamedTempFile::new().expect("a temporary file");
        // Pipecat's environment has the two packages that this bot needs.
        let mut command = Command::new(Pipecat::V1_19.python());
        command.arg(project_path("tests/bots/clock/clock_bot.py")).args(flags);
        Self { server: Server::start(command.arg("--log").arg(truth.path())), truth }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    /// The address of a call that logs under `tag`, with `options` such as `lead_ms=250&burst=1`.
    pub fn url_with(&self, tag: &str, options: &str) -> String {
        format!("{}/tag={tag}&{options}", self.url())
    }

    /// The `turn`, `barge_in` or `call` lines under `tag` (`""` for none), once a call has ended.
    pub fn truth(&self, tag: &str, event: &str) -> Vec<Value> {
        let lines = wait_for("the clock bot to log the end of the call", || {
            let log = fs::read_to_string(self.truth.path()).expect("the log is readable");
            let mut lines = json_lines(&log[..log.rfind('\n')?]);
            lines.retain(|line| line["tag"] == tag);
            lines.iter().any(|line| line["event"] == "call").then_some(lines)
        });
        lines.into_iter().filter(|line| line["event"] == event).collect()
    }

    /// What `voice_to_voice_ms` should be for each spoken turn under `tag`.
    pub fn voice_to_voice_ms(&self, tag: &str) -> Vec<f64> {
        let turns = self.truth(tag, "turn");
        let spoken = turns.iter().filter(|turn| turn["input"] == "audio");
        spoken.filter_map(|turn| turn["gap_live_mic_ms"].as_f64()).collect()
    }
}
