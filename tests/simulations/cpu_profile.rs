//! The default persona and judge, with the real Pipecat bot.

use std::process::Command;

use serde_json::json;

use crate::example_with;
use crate::support::{Pipecat, PipecatBot, Run, Sandbox, project_path, real_time};

/// One test, since each sandbox has to read the models' instructions anew.
#[test]
#[ignore = "needs the cpu profile"]
fn a_simulated_call_finds_a_fault_and_its_frozen_script_finds_it_again() {
    let _alone = real_time();
    let (bot, sandbox) = (PipecatBot::start(Pipecat::V1_19, &[]), Sandbox::new());
    let voxcheck = |arguments: &[&str]| {
        Run::of(sandbox.command().env("VOXCHECK_PROFILE", "cpu").args(arguments))
    };
    let (sound, faulty) = (bot.url(), bot.url_with_fault("no-tool"));
    sandbox
        .write("booking.yaml", example_with("booking.yaml", "judge: {eval: {explainer: false}}"));

    let called = voxcheck(&[
        "run",
        "booking.yaml",
        "--bot-url",
        &faulty,
        "--seed",
        "1",
        "--out",
        "out",
        "--json",
        "-v",
    ]);
    let record = called.expect_exit(1).expect_output("  caller: ").json();
    let verdict = ["ended_by", "succeeded", "seed"].map(|field| record[field].clone());
    assert_eq!(json!(verdict), json!(["end_call", true, 1]), "{called}");
    assert_eq!(record["end_call"]["success"], true, "{called}");
    assert_eq!(record["failures"][0]["kind"], "function_calls", "{called}");

    let saved = record["artifacts"]["conversation"].as_str().unwrap();
    sandbox.write("wrong.json", sandbox.read(saved).replace("table for 4", "table for 5"));
    voxcheck(&["judge", "booking.yaml", saved, "wrong.json"]).expect_exit(1);
    let judged = sandbox.read_json_lines("judged.jsonl");
    assert_eq!(json!([judged[0]["passed"], judged[1]["passed"]]), json!([true, false]));
    assert_eq!(judged[0]["confidence"], record["confidence"]);

    let lenient = sandbox.read("booking.yaml").replace("name: book_table", "name: other");
    sandbox.write("edited.yaml", lenient);
    let replay = ["replay", "out", "--scenario", "edited.yaml", "--models-dir", "none"];
    voxcheck(&replay).expect_exit(1).expect_output("the bot never called other");

    voxcheck(&["freeze", "out", "-o", "frozen.yaml"]).expect_exit(0);
    voxcheck(&["freeze", "out", "-o", "frozen.yaml"]).expect_exit(2);
    let again = voxcheck(&["run", "frozen.yaml", "--bot-url", &faulty, "--timeout", "5"]);
    again.expect_exit(1).expect_output("missing_function_call");
    voxcheck(&["run", "frozen.yaml", "--bot-url", &sound]).expect_exit(0);

    let mut bench = Command::new(project_path("benches/simulated_calls.py"));
    bench.args([&sound, "capital-audio", "--runs", "1"]);
    bench.args(["--voxcheck", env!("CARGO_BIN_EXE_voxcheck"), "--", "--seed", "1"]);
    bench.envs(sandbox.command().get_envs().filter_map(|(name, value)| Some((name, value?))));
    let spoken = Run::of(bench.env("VOXCHECK_PROFILE", "cpu"));
    spoken.expect_exit(0).expect_output("capital-audio: 1 of 1 as expected");
}
