//! The two scripts of `voxcheck-check@.service`, in the environment that systemd gives them.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::Command;

use super::BINARY;
use crate::support::{Run, Sandbox, project_path, real_time};

const GREETING: &str = "{name: greeting, turns: [{expect: [{event: response}]}]}";

fn run_check(sandbox: &Sandbox, file: &str, settings: &[(&str, &str)]) -> Run {
    sandbox.write("credentials/headers", "Authorization: Bearer open-sesame");
    sandbox.write("credentials/parameters", "#");
    sandbox.write("credentials/sip-password", "\n");
    let programs = Path::new(BINARY).parent().unwrap();
    let mut command = Command::new(project_path("systemd/run-check"));
    let sandboxed = sandbox.command();
    command.env_clear().envs(sandboxed.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("PATH", format!("{}:/usr/bin:/bin", programs.display()));
    command.env("CREDENTIALS_DIRECTORY", sandbox.path("credentials"));
    command.env("STATE_DIRECTORY", sandbox.dir()).envs(settings.iter().copied());
    Run::of(command.arg(sandbox.path(file)))
}

#[test]
fn a_check_on_a_bot_that_never_answers_ends_by_itself_and_can_run_again() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.yaml", GREETING);
    let silent = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("ws://{}/ws", silent.local_addr().unwrap());
    for _ in 0..2 {
        let settings = [("BOT_URL", &*url), ("FLAGS", "--connect-timeout 0.3")];
        let run = run_check(&sandbox, "shop.yaml", &settings);
        assert!(!run.expect_exit(1).to_string().contains("open-sesame"));
        assert_eq!(sandbox.read_json_lines("last/results.jsonl").len(), 1);
        let mut request = String::new();
        silent.accept().unwrap().0.read_to_string(&mut request).unwrap();
        assert!(request.contains("Bearer open-sesame"), "{request}");
    }
}

#[test]
fn a_token_reaches_the_call_as_a_credential() {
    let sandbox = crate::twilio::with_turns("[expect: [event: response]]");
    sandbox.write("credentials/twilio-token", "open-sesame\n");
    let (port, request) = crate::support::mock::listen(std::io::read_to_string);
    let url = format!("ws://127.0.0.1:{port}/ws");
    let settings = [("BOT_URL", &*url), ("FLAGS", "--wire twilio --connect-timeout 0.3")];
    run_check(&sandbox, "s.yaml", &settings).expect_exit(1);
    assert!(request.join().unwrap().unwrap().contains("x-twilio-signature: "));
}

#[test]
fn a_manifest_is_told_from_a_scenario_and_needs_no_url() {
    let (_alone, sandbox) = (real_time(), Sandbox::new());
    sandbox.write("scenarios/greeting.yaml", GREETING);
    let bots = "suite: [{bot: shop.yaml, scenarios: [greeting]}]";
    let spawn = "spawn: voxcheck demo-bot --port {port}";
    sandbox.write("shop.yaml", format!("{spawn}\n{bots}"));
    run_check(&sandbox, "shop.yaml", &[]).expect_exit(0).expect_output("1 passed");
}

#[test]
fn a_missing_url_a_missing_file_and_a_bad_file_each_say_so() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.yaml", GREETING);
    sandbox.write("bad.yaml", GREETING.replace("expect", "expects"));
    for (file, words) in
        [("shop.yaml", "shop.conf"), ("none.yaml", "none.yaml"), ("bad.yaml", "bad.yaml:1")]
    {
        run_check(&sandbox, file, &[]).expect_exit(2).expect_output(words);
    }
}

#[test]
fn only_a_clean_exit_is_logged_as_a_pass() {
    for (result, status, line) in [
        ("success", "0", "<5>check shop passed"),
        ("success", "TERM", "<3>check shop was cut short"),
        ("exit-code", "1", "<3>check shop failed"),
        ("exit-code", "2", "<3>check shop did not run"),
        ("exit-code", "3", "<3>check shop is undecided"),
        ("timeout", "3", "<3>check shop timed out"),
        ("oom-kill", "KILL", "<3>check shop was cut short: oom-kill"),
    ] {
        let mut command = Command::new(project_path("systemd/log-check"));
        command.env("SERVICE_RESULT", result).env("EXIT_STATUS", status);
        Run::of(command.env("VOXCHECK_CHECK", "shop")).expect_exit(0).expect_output(line);
    }
}
