//! `voxcheck suite`: bots that it spawns, and what becomes of them.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::mock::Bot;
use crate::support::{self, Pipecat, PipecatBot, Run, Sandbox};

/// The clock bot, after it has noted its arguments and left a child that ignores SIGTERM.
const BOT: &str = r#"
for argument in "$0" "$@"; do echo "argument: $argument"; done
echo "folder: $(pwd -P)"
(trap '' TERM; exec sleep 600) &
exec "$PYTHON" "$CLOCK_BOT" --port "$2" --no-greeting --delay-ms 0 --log /dev/null
"#;

fn scenario(name: &str, expectation: &str) -> String {
    format!(
        "name: {name}\nscenarios:\n  - name: ask\n    turns:\n      - user: Hello\n        \
         expect:\n          - {expectation}\n"
    )
}

/// A folder with `bot.sh`, the scenarios `right`, `wrong` and `endless`, and a manifest of `entries`.
fn desk(entries: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("bot.sh", BOT);
    for (name, expectation) in [
        ("right", "{ event: response, text_contains: Berlin }"),
        ("wrong", "{ event: response, text_excludes: Berlin }"),
        ("endless", "{ event: server_message, within_ms: 600000 }"),
    ] {
        sandbox.write(&format!("scenarios/{name}.yaml"), scenario(name, expectation));
    }
    let manifest = json!({"spawn": "sh {bot} --port {port}", "suite": entries});
    sandbox.write("manifest.yaml", format!("{manifest:#}"));
    sandbox
}

fn command(sandbox: &Sandbox, flags: &str) -> Command {
    let mut command = sandbox.command();
    command
        .args(["suite", "manifest.yaml", "--settle-ms", "20"])
        .args(flags.split_whitespace())
        .env("PYTHON", Pipecat::V1_19.python())
        .env("CLOCK_BOT", support::project_path("tests/bots/clock/clock_bot.py"));
    command
}

fn suite(sandbox: &Sandbox, flags: &str) -> Run {
    Run::of(&mut command(sandbox, flags))
}

/// Each record's name, scenario and attempt.
fn runs(records: &[Value]) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let run = |one: &Value| {
        format!("{} {} {}", text(&one["name"]), text(&one["scenario"]), one["attempt"])
    };
    records.iter().map(run).collect()
}

fn log_of(sandbox: &Sandbox, record: &Value) -> String {
    sandbox.read(record["artifacts"]["log"].as_str().unwrap())
}

/// The processes that work in the sandbox, as all that a suite starts there do.
fn processes_in(sandbox: &Sandbox) -> Vec<PathBuf> {
    let dir = sandbox.dir().canonicalize().unwrap();
    let processes = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    processes
        .filter(|process| process.join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(&dir)))
        .collect()
}

/// A killed process may take a moment to go.
fn assert_no_process_is_left(sandbox: &Sandbox) {
    support::wait_for("the suite's processes to end", || {
        processes_in(sandbox).is_empty().then_some(())
    });
}

#[test]
fn each_suite_gets_a_new_run_folder_and_leaves_no_process() {
    let sandbox = desk(json!([{"bot": "bot.sh", "scenarios": ["right", "wrong"]}]));
    suite(&sandbox, "").expect_exit(1).expect_output("1 passed, 1 failed");
    suite(&sandbox, "-s right").expect_exit(0);
    assert_no_process_is_left(&sandbox);

    let folders: Vec<_> = std::fs::read_dir(sandbox.path("eval-runs")).unwrap().collect();
    assert_eq!(folders.len(), 2);
    for folder in folders.into_iter().map(|entry| entry.unwrap().path()) {
        for file in [
            "results.jsonl",
            "junit.xml",
            "logs/bot.sh__right__ask.log",
            "logs/bot.sh__right__ask.eval.log",
        ] {
            assert!(folder.join(file).is_file(), "{file}");
        }
        assert!(!folder.join("calls").exists());
    }
}

#[test]
fn no_bot_outlives_a_suite_that_is_stopped_or_killed() {
    for (signal, code) in [
        (Signal::INT, Some(3)),
        (Signal::TERM, Some(3)),
        (Signal::HUP, Some(3)),
        (Signal::KILL, None),
    ] {
        let sandbox = desk(json!([{"bot": "bot.sh", "scenarios": ["right", "endless", "wrong"]}]));
        let progress = std::fs::File::create(sandbox.path("progress")).unwrap();
        let mut child =
            command(&sandbox, "-c 1 -v --out out").stdout(Stdio::from(progress)).spawn().unwrap();
        support::wait_for("the second call", || {
            (sandbox.read("progress").matches("turn 0:").count() == 2).then_some(())
        });
        assert!(processes_in(&sandbox).len() >= 3);
        kill_process(Pid::from_child(&child), signal).unwrap();

        assert_eq!(child.wait().unwrap().code(), code);
        assert_no_process_is_left(&sandbox);
        assert_eq!(sandbox.read_json_lines("out/results.jsonl")[0]["status"], "passed");
        assert_eq!(sandbox.path("out/report.html").exists(), code.is_some());
    }
}

#[test]
fn a_bot_that_dies_at_its_start_is_reported_with_its_last_words() {
    let sandbox = desk(json!([
        {"bot": "dead.sh", "scenarios": ["right"]},
        {"bot": "bot.sh", "scenarios": ["right"]},
    ]));
    sandbox.write("dead.sh", "printf 'no API key\\033[2J\\n' >&2; exit 7");
    // The test would not end if the suite waited for the port.
    let run = suite(&sandbox, "-c 1 --out out --connect-timeout 86400");
    run.expect_exit(1)
        .expect_output("never started")
        .expect_output("exit status: 7")
        .expect_output("no API key");
    assert!(!run.stdout.contains('\u{1b}'));
    assert!(sandbox.read("out/junit.xml").contains("no API key"));
    let records = sandbox.read_json_lines("out/results.jsonl");
    assert_eq!(
        [&records[0]["failures"][0]["kind"], &records[1]["status"]],
        ["connect_failed", "passed"]
    );

    let again = sandbox.voxcheck(["replay", "out"]);
    again.expect_exit(1).expect_output("never started").expect_output("1 passed, 1 failed");

    let run = suite(&sandbox, "--spawn {python} --python ./no-such-python");
    run.expect_exit(1).expect_output("never started").expect_output("no-such-python");
    assert_no_process_is_left(&sandbox);
}

#[test]
fn what_cannot_run_is_refused_before_any_bot_starts() {
    let sandbox = desk(json!([
        {"bot": "bot.sh", "scenarios": ["right"]},
        {"bot": "absent.sh", "scenarios": ["right"]},
    ]));
    for (flags, said) in [
        ("", "absent.sh"),
        ("-p bot --spawn {prot}", "{prot}"),
        ("-p nobody", "nothing to run"),
        ("-k simulation", "nothing to run"),
        ("-p bot -r 10001", "1..=10000"),
        ("-p bot -c 10001", "1..=10000"),
        ("-p bot --overwrite", "--overwrite has no effect"),
        ("-p bot --python python3", "--python has no effect"),
        ("-p bot --seed 1", "--seed has no effect"),
        ("-c 0", "--concurrency"),
    ] {
        suite(&sandbox, flags).expect_exit(2).expect_output(said);
    }
    assert!(!sandbox.path("eval-runs").exists());
}

#[test]
fn paths_stay_single_arguments_and_bodies_reach_the_bot() {
    let odd = "my bots/it's $(touch x); {port}.sh";
    let sandbox = desk(json!([
        {"bot": odd, "name": "../file", "runner_body": {"path": "a body/b.json"}, "scenarios": ["right"]},
        {"bot": "bot.sh", "runner_body": {"data": {"model": "small"}}, "scenarios": ["right"]},
    ]));
    sandbox.write(odd, BOT);
    sandbox.write("a body/b.json", "{}");
    let records = suite(&sandbox, "-c 1 --json").expect_exit(0).json_lines();
    let dir = sandbox.dir().canonicalize().unwrap().display().to_string();

    let log = log_of(&sandbox, &records[0]);
    assert!(log.starts_with(&format!("argument: {dir}/{odd}\nargument: --port\n")), "{log}");
    assert!(
        log.contains(&format!(
            "--runner-body\nargument: {dir}/a body/b.json\nfolder: {dir}/a body\n"
        )),
        "{log}"
    );

    let log = log_of(&sandbox, &records[1]);
    let body = log.lines().nth(4).and_then(|line| line.strip_prefix("argument: ")).unwrap();
    assert_eq!(sandbox.read(body), r#"{"model":"small"}"#);
}

#[test]
fn a_port_that_is_in_use_is_passed_over() {
    let sandbox = desk(json!([{"bot": "bot.sh", "scenarios": ["right"]}]));
    let other = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = other.local_addr().unwrap().port();
    suite(&sandbox, &format!("--base-port {port}")).expect_exit(0);
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err(), "the other server was called");
}

/// When a server that is no relative of the bot's closes the bot's port.
#[derive(Clone, Copy, PartialEq)]
enum Closes {
    Never,
    AfterTheCall,
    WithTheBot,
}

/// Runs a suite whose bot notes its port and goes on with `script`. This test takes that port, and
/// gives the right answer.
fn suite_answered_by_the_test(script: &str, closes: Closes) -> (Sandbox, Run) {
    let sandbox = desk(json!([{"bot": "idle.sh", "scenarios": ["right"]}]));
    sandbox.write(
        "idle.sh",
        format!("trap 'touch ended' EXIT; trap exit TERM\necho $2 > port\n{script}"),
    );
    let run = thread::scope(|scope| {
        let server = scope.spawn(|| {
            let read_port =
                || std::fs::read_to_string(sandbox.path("port")).ok()?.trim().parse().ok();
            let port: u16 = support::wait_for("the bot's port", read_port);
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).unwrap();
            let mut bot = Bot::ready(listener.accept().unwrap().0);
            bot.wait_for("send-text");
            sandbox.write("called", "");
            bot.write("Berlin");
            bot.stay();
            if closes == Closes::WithTheBot {
                support::wait_for("the bot's end", || sandbox.path("ended").exists().then_some(()));
            }
            (closes == Closes::Never).then_some(listener)
        });
        let run = suite(&sandbox, "--out out");
        drop(server.join().unwrap());
        run
    });
    (sandbox, run)
}

#[test]
fn a_call_that_another_process_took_is_no_pass_but_one_through_a_proxy_is() {
    const HANGS: &str = "sleep 600 & wait";
    const DIES: &str = "until [ -e called ]; do sleep 0.05; done; exit 9";
    thread::scope(|scope| {
        for (script, closes, exit, said) in [
            (HANGS, Closes::Never, 3, "still open after the bot was stopped"),
            (DIES, Closes::Never, 1, "another process took the call"),
            (DIES, Closes::AfterTheCall, 3, "may have gone to another process"),
            (HANGS, Closes::WithTheBot, 0, "1 passed"),
        ] {
            scope.spawn(move || {
                let (sandbox, run) = suite_answered_by_the_test(script, closes);
                run.expect_exit(exit).expect_output(said);
                assert_eq!(sandbox.path("out/calls/idle.sh__right__ask").exists(), exit == 0);
            });
        }
    });
}

#[test]
fn a_bots_log_keeps_its_start_and_its_end_within_a_limit() {
    let sandbox = desk(json!([{"bot": "loud.sh", "scenarios": ["right"]}]));
    sandbox.write("loud.sh", "echo first words; yes | head -c 40000000; echo last words");
    suite(&sandbox, "--out out").expect_exit(1).expect_output("last words");
    let log = sandbox.read("out/logs/loud.sh__right__ask.log");
    assert!(log.starts_with("first words\n") && log.ends_with("last words\n"));
    assert!(log.len() <= 16 << 20 && log.contains("voxcheck left out"), "{}", log.len());
}

#[test]
fn an_entry_keeps_to_its_own_concurrency() {
    let sandbox = desk(json!([{"bot": "one.sh", "concurrency": 1, "scenarios": ["right"]}]));
    // A second bot alive at once finds the folder taken, and dies.
    let alone = format!("mkdir taken || exit; trap 'rmdir taken' TERM; ({BOT}) & wait");
    sandbox.write("one.sh", alone);
    suite(&sandbox, "-c 4 -r 3").expect_exit(0).expect_output("3/3 (100%)");
}

#[test]
fn repeats_report_rates_and_any_failure_fails_unless_a_rate_is_set() {
    let sandbox = desk(json!([{"bot": "bot.sh", "scenarios": ["right", "wrong"]}]));
    let run = suite(&sandbox, "-r 2 -c 1 --json --out out");
    run.expect_exit(1).expect_output("2/2 (100%)  right/ask").expect_output("0/2 (0%)  wrong/ask");
    let order =
        ["bot.sh right/ask 1", "bot.sh wrong/ask 1", "bot.sh right/ask 2", "bot.sh wrong/ask 2"];
    assert_eq!(runs(&run.json_lines()), order);
    assert!(sandbox.path("out/logs/bot.sh__wrong__ask__002.log").is_file());

    // Half of all runs pass, but the minimum holds for each scenario.
    suite(&sandbox, "-r 2 --min-pass-rate 0.5").expect_exit(1);
    suite(&sandbox, "-r 2 -s wrong --min-pass-rate 0").expect_exit(0);

    // As an older voxcheck, which let a repeated suite pass at any rate, summed these runs up.
    let total = json!({"passed": 2, "failed": 2, "errors": 0, "skipped": 0, "not_run": 0});
    let older = json!({"version": 1, "conclusion": "passed", "total": total, "gate": "any_rate"});
    sandbox.write("out/summary.json", older.to_string());
    sandbox.voxcheck(["replay", "out"]).expect_exit(1);
    sandbox.voxcheck(["report", "out"]).expect_output("2 of 4 runs failed");
}

#[test]
fn filters_and_shards_select_runs() {
    let sandbox = desk(json!([
        {"bot": "bot.sh", "name": "fast", "scenarios": ["right", "wrong"]},
        {"bot": "bot.sh", "name": "slow", "scenarios": ["right"]},
    ]));
    let selected =
        |flags: &str| runs(&suite(&sandbox, &format!("-c 1 --json {flags}")).json_lines());
    assert_eq!(selected("-p slo -k script"), ["slow right/ask 1"]);
    assert_eq!(selected("-p bot.sh -s wrong/ask"), ["fast wrong/ask 1"]);
    assert_eq!(selected("--shard 1/2"), ["fast right/ask 1", "slow right/ask 1"]);
    assert_eq!(selected("--shard 2/2 -r 2"), ["fast wrong/ask 1", "fast wrong/ask 2"]);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn three_real_bots_and_four_scenarios_pass_and_leave_no_process() {
        let _alone = support::real_time();
        let sandbox = Sandbox::new();
        let entry = |name: &str, scenarios: &[&str]| json!({"bot": "bot.py", "name": name, "scenarios": scenarios});
        let manifest = json!({
            "concurrency": 2,
            "record": true,
            "python": Pipecat::V1_19.python(),
            "bots_dir": PipecatBot::script().parent(),
            "scenarios_dir": support::project_path("tests/bots/pipecat/scenarios"),
            "spawn": "{python} {bot} -t eval --port {port}",
            "suite": [
                entry("first", &["booking_text"]),
                entry("second", &["keypad_text", "capital_text"]),
                entry("third", &["capital_audio"]),
            ],
        });
        sandbox.write("manifest.yaml", format!("{manifest:#}"));
        let run = sandbox.voxcheck(["suite", "manifest.yaml", "-n", "real"]);
        run.expect_exit(0)
            .expect_output("4 runs against 3 bots, 2 at a time")
            .expect_output("4 passed");

        assert_eq!(processes_in(&sandbox), [] as [PathBuf; 0]);
        assert_eq!(sandbox.read_json_lines("eval-runs/real/results.jsonl").len(), 4);
        let recordings = std::fs::read_dir(sandbox.path("eval-runs/real/recordings")).unwrap();
        let recordings: Vec<_> = recordings.map(|entry| entry.unwrap().file_name()).collect();
        assert_eq!(recordings, ["bot.py__third__capital_audio__germany.wav"]);
    }
}
