//! The same files through voxcheck and through Pipecat's own harness, against a real bot.

mod flags;
mod records;
mod verdicts;

use crate::support;

fn scenario(name: &str) -> std::path::PathBuf {
    support::project_path(&format!("tests/differential/scenarios/{name}.yaml"))
}
