//! Runs a scenario file against a bot, and prints each turn's latency.
//!
//! ```sh
//! cargo run --release --example check_bot -- scenarios/capital.yaml ws://127.0.0.1:7860/ws
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use voxcheck::{Engines, Measure, Progress, Scenario, Session};

#[tokio::main]
async fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, url] = &arguments[..] else { return Err("give a scenario file and a URL".into()) };
    // One handle for all the calls, so that each model loads once.
    let engines = Engines::default();
    let mut code = ExitCode::SUCCESS;
    for scenario in Scenario::load(file)? {
        let session = Session::new(scenario, url)?
            .engines(engines.clone())
            .default_timeout(Duration::from_secs(30))
            .on_progress(|step| {
                if let Progress::Heard(words) = step {
                    println!("bot: {words:?}");
                }
            });
        let outcome = session.run().await;
        for timing in &outcome.timings {
            if let Some(latency) = timing.get(Measure::VoiceToVoice) {
                println!("turn {}: {latency} ms from mouth to ear", timing.turn_index);
            }
        }
        for failure in &outcome.failures {
            println!("{}: {:?}", failure.kind, failure.reason);
        }
        println!("{}: {}", outcome.scenario, outcome.status());
        if !outcome.passed() {
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}
