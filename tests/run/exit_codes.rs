//! How a run ends.

use std::fs::File;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::files::SPOKEN;
use super::{Desk, FAILING, PASSING, column};
use crate::support::parrot::IGNORED;
use crate::support::{self, Run};

#[test]
fn a_bot_that_is_not_there_is_a_failure_of_its_own_kind() {
    let url = format!("ws://127.0.0.1:{}/ws", support::free_port());
    let arguments = ["run", "pass.yaml", "--json", "--connect-timeout", "0.2", "--bot-url", &url];
    let record = Desk::new().sandbox.voxcheck(arguments).expect_exit(1).json();
    let failure = &record["failures"][0];
    assert_eq!(failure["kind"], "connect_failed");
    assert_eq!([&failure["turn_index"], &failure["expectation_index"]], [-1, -1]);
}

#[test]
fn a_bad_file_stops_every_run_before_any_call() {
    let desk = Desk::new();
    desk.sandbox.write("typo.yaml", FAILING.replace("text_contains", "text_contain"));
    desk.run("pass.yaml typo.yaml --out out").expect_exit(2).expect_output("typo.yaml:8");
    assert_eq!(desk.bot.seen(), "");
    assert!(!desk.sandbox.path("out").exists());
}

#[test]
fn nothing_to_run_is_an_error() {
    let desk = Desk::new();
    desk.sandbox.write("empty/notes.txt", "");
    desk.run("empty").expect_exit(2);
    desk.run("pass.yaml --shard 2/2").expect_exit(2).expect_output("shard 2/2 is empty");
}

#[test]
fn bad_flags_are_bad_usage() {
    let desk = Desk::new();
    for flag in [
        "--shard 0/2",
        "--min-pass-rate 90",
        "-t 0",
        "-t 1e30",
        "-t nan",
        "--settle-ms 99999999999",
        "--header x",
    ] {
        desk.run(&format!("pass.yaml {flag}")).expect_exit(2);
    }
    let run = desk.sandbox.voxcheck(["run", "pass.yaml", "--bot-url", "http://127.0.0.1/ws"]);
    run.expect_exit(2).expect_output("ws://");
    assert_eq!(desk.bot.seen(), "");
}

#[test]
fn a_missing_model_is_said_once_with_its_fix() {
    let desk = Desk::new();
    desk.sandbox.write("a.yaml", SPOKEN);
    desk.sandbox.write("b.yaml", SPOKEN.replace("first", "second"));
    let run = desk.run("pass.yaml a.yaml b.yaml --models-dir none");
    assert_eq!(run.expect_exit(3).stderr.matches("voxcheck models pull").count(), 1, "{run}");
    assert_eq!(desk.bot.seen(), "");
    desk.run("pass.yaml --models-dir none").expect_exit(0);
}

#[test]
fn a_minimum_pass_rate_decides_the_exit_code() {
    let desk = Desk::new();
    desk.run("pass.yaml fail.yaml --min-pass-rate 50%").expect_exit(0);
    desk.run("pass.yaml fail.yaml --min-pass-rate 0.51")
        .expect_exit(1)
        .expect_output("below the minimum");
}

#[test]
fn the_default_timeout_is_a_flag() {
    let desk = Desk::new();
    desk.sandbox.write("quiet.yaml", PASSING.replace("user: Berlin", &format!("user: {IGNORED}")));
    let record = desk.run("quiet.yaml --json -t 0.3").expect_exit(1).json();
    assert_eq!(record["failures"][0]["kind"], "timeout");
    assert_eq!(record["turns"][0]["duration_ms"], 300);
}

#[test]
fn output_that_cannot_be_written_is_ours_to_answer_for() {
    let desk = Desk::new();
    let full = File::options().write(true).open("/dev/full").unwrap();
    Run::of(desk.command("pass.yaml --json").stdout(full))
        .expect_exit(3)
        .expect_output("No space left");

    desk.sandbox.write("out/logs/echo__right.eval.log/in_the_way", "");
    desk.run("pass.yaml --out out").expect_exit(3).expect_output("cannot write");
    assert_eq!(column(&desk.sandbox.read_json_lines("out/results.jsonl"), "status"), ["passed"]);

    desk.run("pass.yaml --out pass.yaml/out").expect_exit(3).expect_output("cannot write");
}

#[test]
fn a_closed_pipe_changes_neither_verdict_nor_files() {
    let desk = Desk::new();
    for flags in ["--out a", "--out b --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = desk.command(&format!("pass.yaml fail.yaml {flags}"));
        Run::of(command.stderr(writer.try_clone().unwrap()).stdout(writer)).expect_exit(1);
    }
    assert_eq!(desk.sandbox.read_json_lines("a/results.jsonl").len(), 2);
    assert_eq!(desk.sandbox.read_json_lines("b/results.jsonl").len(), 2);
}

#[test]
fn ctrl_c_keeps_what_had_finished_and_is_no_pass() {
    let desk = Desk::new();
    let quiet = PASSING.replace("user: Berlin", &format!("user: {IGNORED}"));
    desk.sandbox.write("quiet.yaml", quiet.replace("right", "quiet"));
    let mut command = desk.command("pass.yaml quiet.yaml fail.yaml --out out");
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    support::wait_for("the second call", || desk.bot.seen().contains(IGNORED).then_some(()));
    desk.run("pass.yaml --out out --overwrite").expect_exit(2).expect_output("another voxcheck");
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();

    assert_eq!(child.wait().unwrap().code(), Some(3));
    let records = desk.sandbox.read_json_lines("out/results.jsonl");
    assert_eq!(column(&records, "status"), ["passed", "error"]);
    let junit = desk.sandbox.read("out/junit.xml");
    assert!(junit.contains(r#"tests="3""#) && junit.contains(r#"errors="2""#), "{junit}");
}

#[test]
fn a_hang_up_ends_the_run_with_its_reports_unless_it_is_ignored() {
    for (trap, code, status) in [(":", 3, "error"), ("trap '' HUP", 1, "failed")] {
        let desk = Desk::new();
        desk.sandbox
            .write("quiet.yaml", PASSING.replace("user: Berlin", &format!("user: {IGNORED}")));
        let voxcheck = desk.command("quiet.yaml -t 2 --out out");
        let mut child = Command::new("sh")
            .args(["-c", &format!("{trap}; exec \"$@\""), "sh"])
            .arg(voxcheck.get_program())
            .args(voxcheck.get_args())
            .current_dir(desk.sandbox.dir())
            .env_clear()
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        support::wait_for("the call", || desk.bot.seen().contains(IGNORED).then_some(()));
        // A closing terminal and its shell each send one.
        for _ in 0..2 {
            kill_process(Pid::from_child(&child), Signal::HUP).unwrap();
        }
        assert_eq!(child.wait().unwrap().code(), Some(code));
        assert_eq!(column(&desk.sandbox.read_json_lines("out/results.jsonl"), "status"), [status]);
        assert!(desk.sandbox.path("out/report.html").is_file());
    }
}
