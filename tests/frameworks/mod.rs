//! Bots as their frameworks ship them: Pipecat's own transports, LiveKit and a Realtime server.

mod others;
mod pipecat;
mod refusals;

use serde_json::Value;

use crate::support::project_path;

/// The one file that runs on all four wires.
fn any_wire() -> String {
    project_path("scenarios/any_wire.yaml").display().to_string()
}

/// Asserts that both scenarios of that file found the planted wrong answers, and nothing else.
#[track_caller]
fn expect_wrong_answers(results: &[Value]) {
    let kinds = Vec::from_iter(results.iter().map(|result| &result["failures"][0]["kind"]));
    assert_eq!(kinds, ["judge_no", "text_mismatch"], "{results:?}");
}
