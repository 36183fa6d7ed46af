//! `voxcheck bench` and `voxcheck doctor`, against bots whose timing is known.

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::mock::Bot;
use crate::support::{
    self, ClockBot, Pipecat, PipecatBot, Run, Sandbox, Server, free_port, real_time,
};

const AUDIO: &str = "name: ask\nuser: {modality: audio}\njudge: {modality: audio}\nscenarios:\n";
/// No bot here says this, and the `tiny` profile cannot judge.
const ASK: &str = "
- name: once
  turns:
  - user: Hello there.
    expect: [{event: response, text_contains: marmalade, eval: is polite, within_ms: 9000}]
";

fn sandbox(scenarios: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("ask.yaml", format!("{AUDIO}{scenarios}"));
    sandbox
}

fn bench(sandbox: &Sandbox, url: &str, flags: &str) -> Run {
    let fixed = ["bench", "ask.yaml", "--settle-ms", "300", "--bot-url", url];
    sandbox.voxcheck(fixed.into_iter().chain(flags.split_whitespace()))
}

fn timing_bot(sandbox: &Sandbox, delay_ms: &str) -> Server {
    Server::start(sandbox.command().args(["demo-bot", "--timing-only", "--delay-ms", delay_ms]))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn the_figures_are_the_clock_bots_own_with_no_model_but_a_voice() {
    let _alone = real_time();
    let (bot, sandbox) = (ClockBot::start(&["--delay-ms", "400"]), sandbox(ASK));
    let listed = sandbox.voxcheck(["models", "list", "--json"]).json();
    let store = std::path::Path::new(listed["store"].as_str().unwrap());
    std::fs::create_dir(sandbox.path("store")).unwrap();
    for name in ["onnxruntime", "espeak-data", "silero-vad", "en_US-ljspeech-medium"] {
        symlink(store.join(name), sandbox.path("store").join(name)).unwrap();
    }

    let flags = "-n 5 -c 5 --warmup 0 --json --models-dir store --out out --save-calls";
    let summary = bench(&sandbox, &bot.url_with("a", "lead_ms=100"), flags).expect_exit(0).json();
    let mut truth = bot.voice_to_voice_ms("a");
    truth.sort_by(f64::total_cmp);
    let error = number(&summary["voice_to_voice_ms"]["p50"]) - truth[2];
    assert!(error.abs() < 15.0, "{summary:#} against {truth:?}");
    assert_eq!((&summary["calls"], &summary["answered"]), (&json!(5), &json!(5)));
    assert_eq!(summary["greeting_ms"]["count"], 5);
    assert_eq!(summary["engines"]["transcription"], Value::Null);
    let results = sandbox.read_json_lines("out/results.jsonl");
    assert_eq!(results.len(), 5);
    assert_eq!(results[0]["engines"]["backend"], "cpu");
    assert!(sandbox.path("out/calls/ask__once__005/call.wav").is_file());
}

#[test]
fn a_limit_is_a_gate_and_warm_up_calls_are_not_counted() {
    let _alone = real_time();
    let sandbox = sandbox(ASK);
    let bot = timing_bot(&sandbox, "400");
    let flags = "-n 1 --json --out out --max voice_to_voice_ms.p95=3000,voice_to_voice_ms.p50=100";
    let summary = bench(&sandbox, &bot.url(), flags).expect_exit(1).json();
    let limits = &summary["limits"];
    assert_eq!([&limits[0]["conclusion"], &limits[1]["conclusion"]], ["passed", "failed"]);
    assert_eq!((&summary["calls"], &summary["regressed"]), (&json!(1), &json!(false)));
    assert_eq!(sandbox.read_json_lines("out/results.jsonl").len(), 1);
}

#[test]
fn verify_makes_the_scenarios_own_checks() {
    let _alone = real_time();
    let bot = ClockBot::start(&["--no-greeting", "--delay-ms", "400"]);
    let sandbox = sandbox(&ASK.replace("eval: is polite, within_ms: 9000", "within_ms: 5000"));
    let run = bench(&sandbox, &bot.url(), "-n 1 --warmup 0 --verify --json");
    let summary = run.expect_exit(1).json();
    assert_eq!(summary["failures"][0]["kind"], "text_mismatch");
    assert_eq!(summary["engines"]["transcription"], "whisper/tiny");
    assert_eq!(summary["answered"], 1);
}

/// A bot that reports the end of each call's turn, and answers aloud in only the first of two calls.
fn bot_that_answers_one_call_of_two() -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("ws://{}/ws", listener.local_addr().unwrap());
    let tone = Vec::from_iter((0..3200).map(|at| ((f64::from(at) * 0.2).sin() * 8000.0) as i16));
    std::thread::spawn(move || {
        for samples in [tone, Vec::new()] {
            let mut bot = Bot::ready(listener.accept().unwrap().0);
            std::thread::spawn(move || {
                // The microphone's frames keep time: the caller's one word is over by then.
                for _ in 0..60 {
                    bot.wait_for("raw-audio");
                }
                bot.play(&samples);
                bot.send("user-stopped-speaking", json!({}));
                bot.stay();
            });
        }
    });
    url
}

#[test]
fn an_unanswered_turn_fails_its_call_whatever_the_scenario_checks() {
    let _alone = real_time();
    let sandbox =
        sandbox("- name: a\n  turns: [{user: Hi., expect: [event: user_stopped_speaking]}]");
    let flags = "-n 2 -c 2 --ramp 0 --warmup 0 --verify --any-sound --json -t 4";
    let run = bench(
        &sandbox,
        &bot_that_answers_one_call_of_two(),
        &format!("{flags} --out out --save-calls"),
    );
    let summary = run.expect_exit(1).expect_output("went unanswered").json();
    assert_eq!([&summary["answered"], &summary["failed"]], [1, 1]);
    assert_eq!(sandbox.read("out/junit.xml").matches("<failure").count(), 1);
    sandbox.voxcheck(["replay", "out"]).expect_exit(1).expect_output("1 passed, 1 failed");
    let lenient = format!("{flags} --min-pass-rate 50%");
    bench(&sandbox, &bot_that_answers_one_call_of_two(), &lenient).expect_exit(0);
}

#[test]
fn a_bot_that_is_not_there_fails_at_the_warm_up_and_leaves_no_baseline() {
    let sandbox = sandbox(ASK);
    let url = format!("ws://user:secret@127.0.0.1:{}/ws", free_port());
    let run = bench(&sandbox, &url, "--connect-timeout 0.2 --json --out out");
    let summary = run.expect_exit(1).expect_output("nothing is listening").json();
    assert_eq!((&summary["calls"], &summary["answered"]), (&json!(1), &json!(0)));
    assert_eq!(summary["voice_to_voice_ms"]["p50"], Value::Null);
    assert!(!sandbox.path("out/bench.json").exists());
    assert!(sandbox.read("out/junit.xml").contains(r#"type="connect_failed""#));
    assert_eq!(sandbox.read_json_lines("out/results.jsonl").len(), 1);
    assert!(!run.to_string().split_once("--- stdout").unwrap().1.contains("secret"));
}

#[test]
fn what_cannot_be_timed_or_compared_is_refused_before_any_call() {
    let url = format!("ws://127.0.0.1:{}/ws", free_port());
    let sandbox = sandbox(ASK);
    sandbox.write("newer/bench.json", r#"{"version": 99}"#);
    sandbox.write("cut/bench.json", r#"{"version": 1, "calls": ["#);
    sandbox.write("few/bench.json", r#"{"version": 1, "calls": [], "settings": {}}"#);
    let dead = [r#"{"figures": {"voice_to_voice_ms": [null]}, "doubt_ms": 0}"#; 5].join(",");
    sandbox.write(
        "dead/bench.json",
        format!(r#"{{"version": 1, "calls": [{dead}], "settings": {{}}}}"#),
    );
    for (flags, message) in [
        ("--baseline dead", "answered no call"),
        ("--baseline few --out few --overwrite", "would replace the baseline"),
        ("--baseline nowhere", "`voxcheck bench --out DIR` saves a baseline"),
        ("--baseline newer", "a newer voxcheck"),
        ("--baseline cut", "damaged"),
        ("--baseline few", "needs 5 calls on each side"),
        ("--max latency.p95=1", "there is no measure \"latency\""),
        ("--calls 0", "--calls"),
        ("--ramp 2", "--ramp has no effect"),
        ("--unsure pass", "--unsure has no effect"),
        ("--overwrite", "--overwrite has no effect"),
        ("--scenario twice", "ask/once"),
    ] {
        bench(&sandbox, &url, flags).expect_exit(2).expect_output(message);
    }
    for (file, message) in [
        (format!("name: typed\nscenarios:{ASK}"), "modality: audio"),
        (format!("{AUDIO}{ASK}{}", ASK.replace("once", "again")), "ask/once, ask/again"),
        (format!("{AUDIO}- name: a\n  turns: [expect: [event: response]]"), "never speaks"),
        (
            format!("{AUDIO}- name: a\n  turns: [{{user: Bye, expect: [event: bot_ended]}}]"),
            "nothing to time",
        ),
    ] {
        sandbox.write("ask.yaml", file);
        bench(&sandbox, &url, "").expect_exit(2).expect_output(message);
    }
}

#[test]
fn a_gpu_that_is_not_there_is_an_error() {
    let sandbox = sandbox(ASK);
    sandbox
        .write("typed.yaml", "name: a\nscenarios: [{name: b, turns: [expect: [event: response]]}]");
    let url = format!("--bot-url=ws://127.0.0.1:{}/ws", free_port());
    let wav = support::project_path("tests/bots/clock/reply.wav");
    for command in [
        ["hear", wav.to_str().unwrap(), "--threads=1"],
        ["run", "typed.yaml", &url],
        ["bench", "ask.yaml", &url],
        ["doctor", "-c", "1"],
    ] {
        let run = sandbox.voxcheck(command.into_iter().chain(["--gpu-device", "99"]));
        run.expect_exit(3).expect_output("--gpu-device asks for a GPU");
    }
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_real_bots_tool_turn_is_heard_out_and_kept_apart() {
        let _alone = real_time();
        let bot = PipecatBot::start(Pipecat::V1_19, &[]);
        let sandbox = sandbox(
            "
- name: two
  turns:
  - expect: [{event: response}]
  - user: What is the weather in Paris?
  - user: What is the capital of Germany?
",
        );
        let flags = ["bench", "ask.yaml", "-n1", "--warmup=0", "--json", "--bot-url", &bot.url()];
        let summary = sandbox.voxcheck(flags).expect_exit(0).json();
        let tool = &summary["tool_turns"];
        let counts =
            [&summary["voice_to_voice_ms"], &tool["voice_to_voice_ms"], &tool["answer_ms"]];
        assert_eq!(counts.map(|figures| &figures["count"]), [1, 1, 1], "{summary:#}");
        assert!(number(&tool["answer_ms"]["p50"]) > number(&tool["voice_to_voice_ms"]["p50"]));
        assert_eq!(summary["barge_in_stop_ms"]["count"], 0, "the caller talked over the answer");
    }

    #[test]
    #[ignore = "slow"]
    fn a_baseline_tells_a_slower_bot_from_the_same_one() {
        let _alone = real_time();
        let sandbox = sandbox(ASK);
        let (usual, slower) = (timing_bot(&sandbox, "200"), timing_bot(&sandbox, "500"));
        let load = "-n 10 -c 10 --warmup 0";
        bench(&sandbox, &usual.url(), &format!("{load} --out base"))
            .expect_exit(0)
            .expect_output("10 calls, 10 at a time; 10 of 10 turns answered")
            .expect_output("█");

        let compare = format!("{load} --baseline base --tolerance 50% --json");
        assert_eq!(
            bench(&sandbox, &usual.url(), &compare).expect_exit(0).json()["regressed"],
            false
        );
        let run = bench(&sandbox, &slower.url(), &compare);
        assert_eq!(run.expect_exit(1).expect_output("  regressed").json()["regressed"], true);

        let unlike = "-n 10 -c 5 --warmup 0 --baseline base --tolerance 50%";
        bench(&sandbox, &usual.url(), unlike)
            .expect_exit(2)
            .expect_output("concurrency was 10 and is 5");
        bench(&sandbox, &usual.url(), &format!("{unlike} --allow-unlike"))
            .expect_exit(0)
            .expect_output("unlike: concurrency was 10 and is 5");
        bench(&sandbox, &usual.url(), "--out base").expect_exit(2).expect_output("an earlier run");
    }

    #[test]
    #[ignore = "slow"]
    fn doctor_times_calls_with_no_model_and_says_what_to_pull() {
        let _alone = real_time();
        let sandbox = Sandbox::new();
        let run = sandbox.voxcheck(["doctor", "--json", "-c2", "--models-dir", "empty"]);
        let found = run.expect_exit(3).expect_output("voxcheck models pull --profile tiny").json();
        assert_eq!(found["timing"]["turns"], 6);
        assert!(number(&found["timing"]["error_p50_ms"]) < 15.0, "{found:#}");
        sandbox.voxcheck(["doctor", "-c1"]).expect_exit(0).expect_output("serves, as cpu");
    }
}
