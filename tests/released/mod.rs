//! What the first release wrote still opens whole. `README.md` here says how it was made.

use std::fs;

use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::{ClockBot, Sandbox, project_path, real_time};

/// Each run folder that has saved calls, and the exit code of its replay.
const REPLAYS: [(&str, i32); 6] =
    [("typed", 1), ("events", 0), ("judged", 1), ("spoken", 0), ("suite", 1), ("bench-call", 0)];

/// A sandbox with a copy of every run folder, so that no test can change the originals.
fn copied() -> Sandbox {
    let (sandbox, root) = (Sandbox::new(), project_path("tests/released/runs"));
    let entries = walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap);
    for file in entries.filter(|entry| entry.file_type().is_file()) {
        let relative = file.path().strip_prefix(&root).unwrap().to_str().unwrap();
        sandbox.write(relative, fs::read(file.path()).unwrap());
    }
    sandbox
}

fn each(list: &Value, pick: impl Fn(&Value) -> Value) -> Value {
    list.as_array().into_iter().flatten().map(pick).collect()
}

fn fields(object: &Value, names: &[&str]) -> Value {
    names.iter().map(|&name| (name, object[name].clone())).collect()
}

/// What a record says of the bot, less the wording of its reasons.
fn findings(record: &Value) -> Value {
    let check = |check: &Value| {
        let judgement = |it: &Value| fields(it, &["criterion", "verdict", "confidence"]);
        json!([fields(check, &["event_name", "passed"]), each(&check["judgements"], judgement)])
    };
    json!({
        "run": fields(record, &["scenario", "attempt", "status", "succeeded", "confidence", "ended_by", "messages"]),
        "failures": each(&record["failures"], |it| fields(it, &["kind", "turn_index"])),
        "turns": each(&record["turns"], |it| json!([it["status"], each(&it["expectations"], check)])),
        "metrics": each(&record["metrics"], |it| fields(it, &["name", "passed", "score"])),
        "timings": each(&record["timings"], |it| fields(it, &["voice_to_voice_ms", "used_tool"])),
    })
}

#[test]
fn a_replay_gives_each_call_its_saved_verdict_with_no_model() {
    let sandbox = copied();
    // With an empty store, every transcript and verdict has to be the saved one.
    let flags = ["--json", "--unsure", "mark", "--models-dir", "no-models"];
    for (folder, code) in REPLAYS {
        let saved = sandbox.read_json_lines(&format!("{folder}/results.jsonl"));
        let run = sandbox.voxcheck(["replay", folder].into_iter().chain(flags));
        let replayed = run.expect_exit(code).json_lines();
        let [saved, replayed] =
            [saved, replayed].map(|all| Value::from_iter(all.iter().map(findings)));
        assert_eq!(replayed, saved, "{folder}: {replayed:#}\nwas {saved:#}");
    }
}

#[test]
fn a_page_shows_each_folder_with_its_calls() {
    let sandbox = copied();
    let mut browser = Browser::start();
    for (folder, headline, selector, text) in [
        ("typed", "2 of 3 runs failed", ".line.tool", r#"get_weather({"city":"Paris"})"#),
        ("events", "2 runs passed", ".event.tool", r#""cancelled":true"#),
        ("judged", "2 of 4 runs failed", ".judgement", "says that the capital is Berlin"),
        ("spoken", "1 run passed", ".body:has(audio) .line.bot", "morning"),
        ("suite", "of 2 runs", "#rates", "0 passed, 2 failed"),
        ("bench", "The benchmark passed", ".histogram", "5 values"),
        ("bench-call", "The benchmark passed", ".body:has(audio) .line.caller", "Hello."),
    ] {
        let page = format!("{folder}.html");
        let run = sandbox.voxcheck(["report", folder, "-o", &page]);
        assert_eq!(run.expect_exit(0).stderr, "", "{folder}");
        browser.open(&sandbox.path(&page)).expect_text("h1", headline).expect_text(selector, text);
    }
}

#[test]
fn a_merged_page_does_not_blame_the_benchmark_for_a_failed_run() {
    let sandbox = copied();
    let run = sandbox.voxcheck(["report", "typed", "bench", "suite"]);
    run.expect_exit(0).expect_output("4 of 5 runs failed; the benchmark passed\n");
    let mut browser = Browser::start();
    browser.open(&sandbox.path("report.html")).expect_text(".bench h2 .passed", "passed");
    assert_eq!(browser.texts("#rates tbody tr").len(), 4);
    browser.expect_sound_layout("merged");
}

#[test]
fn a_simulation_freezes_into_a_script_of_what_its_caller_said() {
    let sandbox = copied();
    sandbox.voxcheck(["freeze", "judged", "-o", "frozen.yaml"]).expect_exit(0);
    sandbox.voxcheck(["check", "frozen.yaml"]).expect_exit(0);
    let frozen = sandbox.read("frozen.yaml");
    let words = Vec::from_iter(frozen.split_whitespace()).join(" ");
    let simulated = sandbox.read_json_lines("judged/results.jsonl").pop().unwrap();
    let messages = simulated["messages"].as_array().unwrap();
    let said = messages.iter().find(|message| message["role"] == "user").unwrap();
    for part in
        [said["content"].as_str().unwrap(), "look_up", simulated["success"].as_str().unwrap()]
    {
        assert!(words.contains(part), "no {part:?} in {frozen}");
    }
}

#[test]
fn a_benchmark_compares_itself_with_the_saved_figures() {
    let _alone = real_time();
    let (bot, sandbox) = (ClockBot::start(&["--no-greeting", "--delay-ms", "1500"]), copied());
    let flags = "bench spoken.yaml -n 5 -c 5 --warmup 0 --settle-ms 300 --json --baseline bench";
    let run = sandbox.voxcheck(flags.split(' ').chain(["--bot-url", &bot.url()]));
    let baseline = run.expect_exit(1).json()["baseline"].take();
    assert_eq!(fields(&baseline, &["calls", "unlike"]), json!({"calls": 5, "unlike": []}));

    let saved: Value = sandbox.read("bench/summary.json").parse().unwrap();
    let expected = json!({
        "measure": "voice_to_voice_ms",
        "statistic": "p50",
        "baseline": saved["bench"]["voice_to_voice_ms"]["p50"],
        "conclusion": "failed",
    });
    let names = ["measure", "statistic", "baseline", "conclusion"];
    assert_eq!(fields(&baseline["changes"][0], &names), expected);
}
