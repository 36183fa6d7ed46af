//! Through the daemon, a command prints, saves and returns what it does alone.

use std::fs;

use serde_json::json;

use super::process::COLD;
use super::{Daemon, Desk, SOCKET};
use crate::support::{self, ClockBot, Pipecat, PipecatBot, Run, Sandbox, project_path};

fn files(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let folder = sandbox.path(folder);
    let entries = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter();
    let name = |entry: walkdir::DirEntry| {
        entry.path().strip_prefix(&folder).unwrap().display().to_string()
    };
    entries.map(Result::unwrap).map(name).collect()
}

/// The binary with the daemon's socket and an empty model store, so that it can load nothing.
fn client(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    let mut command = sandbox.command();
    Run::of(command.args(arguments).args(["--daemon", SOCKET]).env("VOXCHECK_MODELS", "no-models"))
}

#[test]
fn output_files_and_exit_codes_are_those_of_a_direct_run() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, COLD);
    let arguments = "pass.yaml fail.yaml -v -d --overwrite --out out --header X-Key:s3cret";
    let seen = |run: Run| {
        let text = run.expect_exit(1).stdout.clone() + &run.stderr;
        let saved = text + &desk.sandbox.read("out/results.jsonl");
        let timeless = fancy_regex::Regex::new(r"[\d.]+").unwrap().replace_all(&saved, "N");
        (timeless.into_owned(), files(&desk.sandbox, "out"))
    };
    assert_eq!(seen(Run::of(&mut desk.direct(arguments))), seen(desk.run(arguments)));
    assert_eq!(desk.bot.seen().matches("x-key: s3cret").count(), 4);
    desk.sandbox.voxcheck(["replay", "out"]).expect_exit(1).expect_output("1 passed, 1 failed");
    desk.run("pass.yaml").expect_exit(0);

    let plan = daemon.ended_plan(1);
    assert_eq!((&plan["conclusion"], &plan["total"]["passed"]), (&json!("failed"), &json!(1)));
    assert_eq!(plan["results"][1]["failures"][0]["kind"], "text_mismatch");
    for file in walkdir::WalkDir::new(desk.sandbox.path("daemon")).into_iter().flatten() {
        let bytes = fs::read(file.path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains("s3cret"), "{file:?}");
    }
}

#[test]
fn a_suites_bots_are_the_clients_children() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, COLD);
    let (python, clock_bot) =
        (Pipecat::V1_19.python(), project_path("tests/bots/clock/clock_bot.py"));
    let flags = "--no-greeting --delay-ms 0 --log /dev/null";
    desk.sandbox.write("good.sh", format!("exec {python:?} {clock_bot:?} --port $1 {flags}"));
    desk.sandbox.write("dead.sh", "echo \"no key in $ONLY_THE_CLIENT_HAS\"; exit 1");
    let entry = |bot| json!({"bot": bot, "scenarios": ["pass.yaml"]});
    let manifest =
        json!({"spawn": "sh {bot} {port}", "suite": [entry("good.sh"), entry("dead.sh")]});
    desk.sandbox.write("manifest.yaml", format!("{manifest:#}"));
    let mut suite = desk.sandbox.command();
    suite.args(["suite", "manifest.yaml", "--scenarios-dir", ".", "--daemon", SOCKET]);
    let run = Run::of(suite.env("ONLY_THE_CLIENT_HAS", "this"));
    run.expect_exit(1).expect_output("1 passed, 1 failed").expect_output("no key in this");

    let results = &daemon.ended_plan(1)["results"];
    assert_eq!(
        (&results[0]["status"], &results[1]["status"]),
        (&json!("passed"), &json!("failed"))
    );
    assert_eq!(results[1]["failures"][0]["kind"], "connect_failed");
}

#[test]
fn the_daemon_serves_only_its_own_models() {
    let desk = Desk::new();
    let model = support::installed_model("whisper-tiny");
    for name in ["listed.bin", "unlisted.bin"] {
        std::os::unix::fs::symlink(&model, desk.sandbox.path(name)).unwrap();
        let ear =
            json!({"modality": "audio", "transcription": {"service": "whisper", "model": name}});
        let turns = json!([{"expect": [{"event": "response", "within_ms": 100}]}]);
        let scenario = json!({"name": "own", "judge": ear, "turns": turns});
        desk.sandbox.write(&format!("{name}.yaml"), format!("{scenario:#}"));
    }
    let _daemon =
        Daemon::start(&desk.sandbox, &format!("{COLD}engines.own_models = ['../listed.bin']"));
    desk.run("unlisted.bin.yaml").expect_exit(3).expect_output("add it to `own_models`");
    let listed = desk.run("listed.bin.yaml --json");
    assert_eq!(listed.expect_exit(1).json()["engines"]["transcription"], "whisper/listed");
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_spoken_call_to_a_real_bot_needs_no_model_in_the_client() {
        let _alone = support::real_time();
        let (sandbox, bot) = (Sandbox::new(), PipecatBot::start(Pipecat::V1_19, &[]));
        let daemon = Daemon::start(&sandbox, "");
        let (scenario, url) = (PipecatBot::scenario("capital_audio"), bot.url());
        let run =
            client(&sandbox, &["run", &scenario, "--bot-url", &url, "--json", "--out", "out"]);
        let record = run.expect_exit(0).json();
        assert_eq!(record["engines"]["transcription"], "whisper/tiny");
        let recording = fs::read(sandbox.path(record["artifacts"]["recording"].as_str().unwrap()));
        let kept = fs::read(sandbox.path("daemon/state/history-calls/1/0/call.wav"));
        assert!(recording.unwrap() == kept.unwrap());
        assert!(daemon.get("/plans/1").contains("data:audio/"));
        let latency = &record["timings"][0]["voice_to_voice_ms"];
        assert_eq!(daemon.ended_plan(1)["voice_to_voice_ms"], json!([latency.as_f64().unwrap()]));
    }

    #[test]
    #[ignore = "slow"]
    fn a_bench_sends_its_recording_and_waits_to_be_alone() {
        let _alone = support::real_time();
        let (desk, bot) = (Desk::new(), ClockBot::start(&["--no-greeting", "--delay-ms", "400"]));
        let sandbox = &desk.sandbox;
        let daemon = Daemon::start(sandbox, COLD);
        // The daemon works in another folder, where this name finds nothing.
        sandbox
            .write("hello.wav", fs::read(project_path("tests/bots/clock/greeting.wav")).unwrap());
        let turn =
            json!({"user": "Hello", "audio": "hello.wav", "expect": [{"event": "response"}]});
        let audio = json!({"modality": "audio"});
        let scenario = json!({"name": "timed", "user": audio, "judge": audio, "turns": [turn]});
        sandbox.write("timed.yaml", format!("{scenario:#}"));

        let other = desk.spawn_until_waiting("endless.yaml");
        let run = std::thread::scope(|scope| {
            let flags = ["--calls", "2", "--concurrency", "2", "--settle-ms", "100", "--json"];
            let url = bot.url();
            let bench = scope.spawn(move || {
                let limit = ["--max", "voice_to_voice_ms.p50=100", "--check", "speed"];
                client(
                    sandbox,
                    &[&["bench", "timed.yaml", "--bot-url", &url], &flags[..], &limit].concat(),
                )
            });
            daemon.await_metric("voxcheck_plans_waiting 1");
            drop(other);
            bench.join().unwrap()
        });
        assert_eq!(
            run.expect_exit(1).expect_output("waiting for the daemon").json()["answered"],
            2
        );
        let plan = daemon.ended_plan(2);
        assert_eq!((&plan["conclusion"], &plan["total"]["passed"]), (&json!("failed"), &json!(2)));
        daemon.await_metric(
            r#"voxcheck_latency_seconds_count{check="speed",measure="voice_to_voice"} 2"#,
        );
        assert!(daemon.get("/plans/2").contains("p99"));
        assert_eq!(files(sandbox, "daemon/state/history-uploads"), [""]);
    }
}
