//! The default persona and judge, with the real Pipecat bot.

use std::process::Command;

use serde_json::json;

use super::example_with;
use crate::support::{Pipecat, PipecatBot, Run, Sandbox, project_path, real_time};

/// One test with one cache, since reading the models' instructions takes longer than a call.
#[test]
#[ignore = "needs the cpu profile"]
fn a_simulated_call_finds_a_fault_and_its_frozen_script_finds_it_again() {
    let _alone = real_time();
    let (bot, sandbox) = (PipecatBot::start(Pipecat::V1_19, &[]), Sandbox::new());
    let (sound, faulty) = (bot.url(), bot.url_with_fault("no-tool"));
    let cache = sandbox.path("cache").display().to_string();
    let engines = ["--profile", "cpu", "--cache-dir", &cache];
    let calling = [&engines[..], &["--connect-timeout", "60"]].concat();
    let voxcheck =
        |words: &str, more: &[&str]| sandbox.voxcheck(words.split(' ').chain(more.iter().copied()));
    sandbox.write("booking.yaml", example_with("booking.yaml", ""));

    let called = voxcheck(
        &format!("run booking.yaml --bot-url {faulty} --out out --json -v --seed 1"),
        &calling,
    );
    let record = called.expect_exit(1).expect_output("  caller: ").json();
    let verdict = ["ended_by", "succeeded", "seed"].map(|field| record[field].clone());
    assert_eq!(json!(verdict), json!(["end_call", true, 1]), "{called}");
    assert_eq!(record["end_call"]["success"], true, "{called}");
    assert_eq!(record["failures"][0]["kind"], "function_calls", "{called}");

    let saved = record["artifacts"]["conversation"].as_str().unwrap();
    sandbox
        .write("wrong.json", sandbox.read(saved).replace("Your table for 4", "Your table for 5"));
    voxcheck(&format!("judge booking.yaml {saved} wrong.json"), &engines).expect_exit(1);
    let judged = sandbox.read_json_lines("judged.jsonl");
    assert_eq!(json!([judged[0]["passed"], judged[1]["passed"]]), json!([true, false]));
    assert_eq!(judged[0]["confidence"], record["confidence"]);

    sandbox.write("edited.yaml", sandbox.read("booking.yaml").replace("book_table", "other"));
    let replayed = voxcheck("replay out --scenario edited.yaml --models-dir none --json", &[]);
    replayed.expect_exit(1).expect_output("the bot never called other");
    assert_eq!(replayed.json()["succeeded"], true);

    voxcheck("freeze out -o frozen.yaml", &[]).expect_exit(0);
    voxcheck("freeze out -o frozen.yaml", &[]).expect_exit(2).expect_output("--overwrite");
    let again = voxcheck(&format!("run frozen.yaml --bot-url {faulty} --timeout 5"), &calling);
    again.expect_exit(1).expect_output("missing_function_call");
    voxcheck(&format!("run frozen.yaml --bot-url {sound}"), &calling).expect_exit(0);

    let bench = |script: &str, arguments: &[&str]| {
        let mut command = Command::new(project_path(&format!("benches/{script}")));
        command.arg(&sound).args(arguments).args(["--voxcheck", env!("CARGO_BIN_EXE_voxcheck")]);
        Run::of(command.arg("--").args(&calling))
    };
    let spoken = bench("simulated_calls.py", &["capital-audio", "--runs", "1"]);
    spoken.expect_exit(0).expect_output("capital-audio: 1 of 1 as expected");
    bench("caller_pause.py", &["--turns", "1"]).expect_exit(0).expect_output("median:");
}
