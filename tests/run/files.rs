//! What a run leaves on disk.

use serde_json::json;

use super::{Desk, PASSING, column};
use crate::support::{self, ClockBot, Run};

pub const SPOKEN: &str = "\
name: spoken
user: { modality: audio, speech: { service: cartesia, voice: calm_lady } }
judge: { modality: audio }
scenarios:
  - name: first
    turns:
      - user: Hello there.
        expect:
          - event: bot_stopped_speaking
";

#[test]
fn logs_go_where_pipecat_puts_them() {
    let desk = Desk::new();
    desk.run("pass.yaml").expect_exit(0);
    assert_eq!(desk.files(""), ["echo__right.eval.log", "fail.yaml", "pass.yaml"]);
    desk.run("pass.yaml --logs-dir elsewhere -d --stop-bot --trigger-disconnect --no-cache")
        .expect_exit(0);
    assert_eq!(desk.files("elsewhere"), ["echo__right.debug.log", "echo__right.eval.log"]);
    assert!(desk.sandbox.read("elsewhere/echo__right.debug.log").contains("You said: Berlin"));
}

#[test]
fn the_run_folder_holds_the_records_that_json_prints() {
    let desk = Desk::new();
    let run = desk.run("pass.yaml fail.yaml --json --out out");
    assert_eq!(run.expect_exit(1).stdout, desk.sandbox.read("out/results.jsonl"));
    assert!(run.stderr.contains("1 passed, 1 failed"), "{run}");

    let [passed, failed] = &run.json_lines()[..] else { panic!("{run}") };
    assert_eq!(
        json!([passed["schema"], passed["status"], passed["passed"]]),
        json!([1, "passed", true])
    );
    assert_eq!(passed["clock"]["trusted"], true);
    assert_eq!(passed["call"], "calls/echo__right");
    assert!(desk.files("out/calls/echo__right").len() >= 3);
    assert_eq!(column(failed["turns"].as_array().unwrap(), "status"), ["failed", "not_run"]);
    let failure = &failed["failures"][0];
    assert_eq!(json!([failure["file"], failure["line"]]), json!(["fail.yaml", 7]));
    for path in failed["artifacts"].as_object().unwrap().values() {
        assert!(desk.sandbox.path(path.as_str().unwrap()).is_file(), "{path}");
    }
}

#[test]
fn an_earlier_run_is_neither_mixed_with_nor_lost_unasked() {
    let desk = Desk::new();
    desk.sandbox.write("out/logs/mine.log", "");
    desk.sandbox.write("out/calls/mine/notes.txt", "");
    desk.run("fail.yaml --out out").expect_exit(1);
    let earlier = (desk.files("out"), desk.sandbox.read("out/results.jsonl"));

    desk.run("pass.yaml --out out").expect_exit(2).expect_output("--overwrite");
    assert_eq!((desk.files("out"), desk.sandbox.read("out/results.jsonl")), earlier);

    desk.run("pass.yaml --out out --overwrite").expect_exit(0);
    let renamed: Vec<_> = earlier.0.iter().map(|file| file.replace("wrong", "right")).collect();
    assert_eq!(desk.files("out"), renamed);
    assert_eq!(
        column(&desk.sandbox.read_json_lines("out/results.jsonl"), "scenario"),
        ["echo/right"]
    );
}

#[test]
fn shards_make_each_run_once() {
    let desk = Desk::new();
    for name in ["a", "b", "c"] {
        desk.sandbox.write(&format!("all/{name}.yaml"), PASSING.replace("right", name));
    }
    let shard = |shard| {
        column(
            &desk.run(&format!("all --json --shard {shard}")).expect_exit(0).json_lines(),
            "scenario",
        )
    };
    assert_eq!(shard("1/2"), ["echo/a", "echo/c"]);
    assert_eq!(shard("2/2"), ["echo/b"]);
}

#[test]
fn secrets_reach_the_bot_and_no_output() {
    let desk = Desk::new();
    desk.sandbox.write("headers.txt", "\u{feff}# a note\r\n\r\nX-File: s3cret-file\r\n");
    let call = |port: u16, out: &str| {
        let url = format!(
            "ws://ann:s3cret@127.0.0.1:{port}/s3cret-path/ws?token=s3cret-query&s3cret==&s3cret"
        );
        let mut command = desk.sandbox.command();
        command.args([
            "run",
            "pass.yaml",
            "fail.yaml",
            "-v",
            "-d",
            "--json",
            "--connect-timeout",
            "0.5",
        ]);
        command.args(["--header", "X-Key: s3cret-flag", "--header-file", "headers.txt"]);
        Run::of(command.args(["--bot-url", &url, "--out", out]))
    };
    let mut runs =
        vec![call(desk.bot.port, "out/reached"), call(support::free_port(), "out/refused")];
    let basic = "YW5uOnMzY3JldA";
    for sent in
        ["/s3cret-path/", "x-key: s3cret-flag", "x-file: s3cret-file", "token=s3cret-query", basic]
    {
        assert!(desk.bot.seen().contains(sent), "no {sent} in {}", desk.bot.seen());
    }

    desk.sandbox.write("bare.txt", "Bearer s3cret\n");
    for typed in [
        "--header s3cret",
        "--header Authorization: Bearer s3cret",
        "--header-file bare.txt",
        "ws://127.0.0.1/s3cret",
    ] {
        runs.push(desk.run(&format!("pass.yaml {typed}")));
    }
    assert_eq!(runs.iter().map(|run| run.code.unwrap()).collect::<Vec<_>>(), [1, 1, 2, 2, 2, 2]);
    let printed = runs.into_iter().flat_map(|run| [run.stdout, run.stderr]);
    let saved = desk.files("out").into_iter().map(|file| desk.sandbox.read(&format!("out/{file}")));
    for text in printed.chain(saved) {
        assert!(!text.contains("s3cret") && !text.contains(basic), "{text}");
    }
}

#[test]
fn a_spoken_call_is_timed_and_recorded_and_its_stand_in_named_once() {
    let _alone = support::real_time();
    let (desk, bot) = (Desk::new(), ClockBot::start(&["--delay-ms", "400"]));
    desk.sandbox.write("a.yaml", SPOKEN);
    desk.sandbox.write("b.yaml", SPOKEN.replace("first", "second"));
    let run =
        desk.sandbox.voxcheck(["run", "a.yaml", "b.yaml", "-a", "--json", "--bot-url", &bot.url()]);

    assert_eq!(run.expect_exit(0).stderr.matches("calm_lady").count(), 1, "{run}");
    for record in run.json_lines() {
        let ms = record["timings"][0]["voice_to_voice_ms"].as_f64().unwrap();
        run.expect_output(&format!("turn 0  voice_to_voice_ms {ms:.0}"));
    }
    assert_eq!(desk.files("recordings"), ["spoken__first.wav", "spoken__second.wav"]);
    let recording =
        hound::WavReader::open(desk.sandbox.path("recordings/spoken__first.wav")).unwrap();
    assert_eq!(recording.spec().channels, 2);
}
