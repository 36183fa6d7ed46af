//! What holds with any model, on the `tiny` profile.

use serde_json::{Value, json};

use super::{example, example_with};
use crate::support::{Pipecat, PipecatBot, Run, Sandbox, free_port, real_time};

/// The fields of Pipecat 1.19's record of a simulation that did not pass.
const PIPECATS_FIELDS: &str = "bot name scenario kind attempt success passed succeeded error \
    failure_kind confidence probabilities ended_by turns metrics reason end_call duration_ms \
    messages bot_metrics artifacts events_seen";

fn run(sandbox: &Sandbox, url: &str, flags: &[&str]) -> Run {
    let command = ["run", "case.yaml", "--json", "--allow-small-judge", "--threads", "1"];
    sandbox.voxcheck([&command, &["--bot-url", url][..], flags].concat())
}

fn pick(record: &Value, fields: &str) -> Value {
    fields.split(' ').map(|field| record[field].clone()).collect()
}

#[test]
fn each_run_has_the_next_seed_and_all_of_pipecats_fields() {
    let sandbox = Sandbox::new();
    sandbox.write("case.yaml", example_with("capital.yaml", "runs: 2\n"));
    let nobody = format!("ws://127.0.0.1:{}/ws", free_port());
    let called = run(&sandbox, &nobody, &["--seed", "41", "--connect-timeout", "0.1"]);
    let records = called.expect_exit(1).json_lines();
    let seen =
        Vec::from_iter(records.iter().map(|one| pick(one, "attempt seed ended_by failure_kind")));
    let expected = [(1, 41), (2, 42)].map(|(n, seed)| json!([n, seed, "error", "connect_failed"]));
    assert_eq!(seen, expected);
    for field in PIPECATS_FIELDS.split_whitespace() {
        assert!(records[0].get(field).is_some(), "{field}");
    }
    called.expect_output("95% interval 0% to 66%, pass^2 0.00").expect_output(
        "user  text, persona llama/smollm2-135m, max_turns 6, max_duration_s 300, max_silence_s 30\n\
         judge text, eval llama/smollm2-135m\n\
         goal  Find out the capital of Germany.\n",
    );
    assert_eq!(called.stderr.matches("goal  Find out").count(), 1);
}

#[test]
fn too_many_runs_are_refused() {
    let sandbox = Sandbox::new();
    let names = Vec::from_iter((0..11).map(|number| format!("{{name: n{number}}}"))).join(", ");
    let keys = format!("runs: 10000\nscenarios: [{names}]");
    sandbox.write("case.yaml", example_with("capital.yaml", &keys));
    let nobody = format!("ws://127.0.0.1:{}/ws", free_port());
    run(&sandbox, &nobody, &[]).expect_exit(2).expect_output("more than 100000 runs");
}

#[test]
fn judge_refuses_what_it_cannot_use_before_it_writes_anything() {
    let (sandbox, good) = (Sandbox::new(), example("booking.conversation.json"));
    let rubrics = "name: shop\nscenarios: [{name: a, success: sold}, {name: b, success: kept}]";
    sandbox.write("two.yaml", rubrics);
    sandbox.write("empty.json", "\u{feff}[]\r\n");
    sandbox.write("system.json", "[\n{\"role\": \"system\", \"content\": \"x\"}]");
    for (arguments, code, message) in [
        (&[good.as_str()][..], 2, "pick one with --scenario: shop/a, shop/b"),
        (&[&good, "-s", "c"], 2, "no rubric or simulation \"c\""),
        (&[&good, "-s", "a", "absent.json"], 2, "absent.json"),
        (&["empty.json", "-s", "a"], 2, "no message to judge"),
        (&["system.json", "-s", "shop/a"], 2, "line 2"),
        (&[&good, "-s", "a", "-o", "two.yaml"], 2, "one of the files to read"),
        (&[&good, "-s", "a"], 3, "too small to judge"),
    ] {
        let judged = sandbox.voxcheck([&["judge", "two.yaml"], arguments].concat());
        judged.expect_exit(code).expect_output(message);
    }
    assert!(!sandbox.path("judged.jsonl").exists());
    assert_eq!(sandbox.read("two.yaml"), rubrics);
}

#[test]
fn freeze_needs_a_saved_simulation() {
    let frozen = Sandbox::new().voxcheck(["freeze", ".", "-o", "frozen.yaml"]);
    frozen.expect_exit(2).expect_output("holds no simulated call");
}

#[test]
fn the_examples_are_valid() {
    let checked = Sandbox::new().voxcheck(["check", &example(""), "--json"]);
    let counts = pick(&checked.expect_exit(0).json(), "scenarios rubrics warnings");
    assert_eq!(counts, json!([3, 1, []]));
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_mute_bot_ends_the_call_in_silence_and_a_replay_agrees() {
        let _alone = real_time();
        let (bot, sandbox) = (PipecatBot::start(Pipecat::V1_19, &["mute"]), Sandbox::new());
        let keys = "judge: {modality: audio}\nmax_silence_s: 6\n";
        sandbox.write("case.yaml", example_with("capital.yaml", keys));
        let called = run(&sandbox, &bot.url(), &["--out", "out", "--connect-timeout", "60"]);
        called.expect_exit(1).expect_output("no words could be heard");
        let fields = "status ended_by succeeded turns error";
        assert_eq!(pick(&called.json(), fields), json!(["failed", "silence", false, 0, null]));

        let replayed = sandbox.voxcheck(["replay", "out", "--json"]);
        let fields = "ended_by seed metrics failures";
        assert_eq!(pick(&replayed.expect_exit(1).json(), fields), pick(&called.json(), fields));
        sandbox.write("case.yaml", example_with("capital.yaml", "judge: {modality: audio}\n"));
        let edited = sandbox.voxcheck(["replay", "out", "--scenario", "case.yaml"]);
        edited.expect_exit(3).expect_output("made with another persona, goal, behavior");
        sandbox.voxcheck(["freeze", "out"]).expect_exit(2).expect_output("said nothing to freeze");
    }
}
