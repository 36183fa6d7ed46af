//! The same files through voxcheck and through Pipecat's own harness, against a real bot.

#[path = "../support/mod.rs"]
mod support;

mod flags;
mod records;
mod verdicts;

fn scenario(name: &str) -> std::path::PathBuf {
    support::project_path(&format!("tests/differential/scenarios/{name}.yaml"))
}
