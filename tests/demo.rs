//! `voxcheck demo`, with the real engines.

use serde_json::Value;

use crate::support::{self, Sandbox};

fn judgements(record: &Value) -> Vec<&Value> {
    let list = |value| Value::as_array(value).unwrap();
    let expectations = list(&record["turns"]).iter().flat_map(|turn| list(&turn["expectations"]));
    expectations.flat_map(|expectation| list(&expectation["judgements"])).collect()
}

#[test]
fn the_tiny_profile_holds_a_timed_call_and_says_that_it_does_not_judge() {
    let _alone = support::real_time();
    let sandbox = Sandbox::new();
    let run = sandbox.voxcheck(["demo", "--out", "out"]);
    run.expect_exit(0)
        .expect_output("leaves out `eval: says the capital of Germany is Berlin`")
        .expect_output("bot: The capital of Germany is Berlin")
        .expect_output("turn 1  voice_to_voice_ms")
        .expect_output("1 passed");

    let record = &sandbox.read_json_lines("out/results.jsonl")[0];
    assert!(judgements(record).is_empty() && record["engines"]["judge"].is_null(), "{record}");
    assert!(sandbox.path(record["artifacts"]["recording"].as_str().unwrap()).is_file());
}

#[test]
fn without_models_it_names_the_command_that_gets_them() {
    let run = Sandbox::new().voxcheck(["demo", "--models-dir", "none"]);
    run.expect_exit(3).expect_output("voxcheck models pull");
}

mod cpu_profile {
    use super::*;

    #[test]
    #[ignore = "needs the cpu profile"]
    fn the_call_is_judged_and_the_record_says_how_surely() {
        let _alone = support::real_time();
        let record =
            Sandbox::new().voxcheck(["demo", "--profile", "cpu", "--json"]).expect_exit(0).json();
        let [judgement] = judgements(&record)[..] else { panic!("{record}") };
        assert_eq!(judgement["verdict"], "yes");
        assert!(judgement["probabilities"]["yes"].as_f64().unwrap() > 0.5, "{judgement}");
        assert!(judgement["unsure"].is_boolean() && record["engines"]["judge"].is_string());
    }
}
