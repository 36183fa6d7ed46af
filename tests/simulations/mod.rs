//! Simulated calls through the binary, and `judge` and `freeze`.

mod cpu_profile;
mod plumbing;

use crate::support::project_path;

/// The path of a file under `scenarios/simulated`.
fn example(name: &str) -> String {
    project_path(&format!("scenarios/simulated/{name}")).display().to_string()
}

/// An example simulation, with more keys.
fn example_with(name: &str, keys: &str) -> String {
    std::fs::read_to_string(example(name)).unwrap() + keys
}
