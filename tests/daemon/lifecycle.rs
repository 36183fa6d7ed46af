//! Starting, stopping and dying.

use std::os::unix::net::{UnixDatagram, UnixListener};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use super::process::COLD;
use super::{Daemon, Desk, SOCKET};
use crate::support::{Run, wait_for};

/// Starts a daemon as systemd does: on a socket that outlives it, with a watchdog of 0.3 s.
fn activate(desk: &Desk, listener: &UnixListener) -> Daemon {
    let mut command = Daemon::activated(&desk.sandbox, COLD, listener);
    command.env("NOTIFY_SOCKET", desk.sandbox.path("notify")).env("WATCHDOG_USEC", "300000");
    Daemon::spawn(&desk.sandbox, &mut command)
}

#[test]
fn sigterm_lets_a_plan_finish_and_takes_no_more() {
    let desk = Desk::new();
    let mut daemon = Daemon::start(&desk.sandbox, &format!("{COLD}queue.max_calls = 1"));
    let mut running = desk.spawn_until_waiting("slow.yaml pass.yaml");
    // Its plan cannot end while it is stopped, however slow this machine is.
    running.signal(Signal::STOP);
    let mut waiting = desk.spawn("pass.yaml");
    daemon.await_metric("voxcheck_plans_waiting 1");
    daemon.process.signal(Signal::TERM);
    assert_eq!(waiting.finish().0, Some(3));
    assert_eq!(daemon.request("GET /healthz", ""), (503, "stopping\n".into()));
    desk.run("pass.yaml").expect_exit(3).expect_output("the daemon is stopping");

    running.signal(Signal::CONT);
    let (code, output) = running.finish();
    assert!(code == Some(1) && output.contains("1 passed, 1 failed"), "{output}");
    assert_eq!(daemon.process.finish().0, Some(0));
    assert!(!desk.sandbox.path(SOCKET).exists());
    desk.run("pass.yaml").expect_exit(3).expect_output("cannot reach the daemon");
}

#[test]
fn a_plan_that_outlasts_the_drain_is_undecided() {
    let desk = Desk::new();
    let mut daemon = Daemon::start(&desk.sandbox, &format!("{COLD}queue.drain_seconds = 0"));
    let mut client = desk.spawn_until_waiting("endless.yaml");
    daemon.process.signal(Signal::TERM);
    let (code, output) = client.finish();
    assert!(code == Some(3) && output.contains("the run was interrupted"), "{output}");
    assert_eq!(daemon.process.finish().0, Some(0));
}

#[test]
fn an_abort_fails_that_run_and_the_plan_goes_on_once_the_service_is_back() {
    let desk = Desk::new();
    let listener = UnixListener::bind(desk.sandbox.path(SOCKET)).unwrap();
    let mut daemon = activate(&desk, &listener);
    let mut client = desk.spawn_until_waiting("fail.yaml endless.yaml pass.yaml --out out");
    daemon.process.signal(Signal::ABORT);
    assert_eq!(daemon.process.finish().0, None);

    let daemon = activate(&desk, &listener);
    assert_eq!(client.finish().0, Some(1));
    let statuses = |records: &[serde_json::Value]| {
        json!(Vec::from_iter(records.iter().map(|it| &it["status"])))
    };
    let results = desk.sandbox.read_json_lines("out/results.jsonl");
    assert_eq!(statuses(&results), json!(["failed", "error", "passed"]));
    let [before, after] = [1, 2].map(|id| daemon.ended_plan(id));
    assert_eq!(before["conclusion"], "undecided");
    assert_eq!(statuses(before["results"].as_array().unwrap()), json!(["failed", "error"]));
    assert_eq!(statuses(after["results"].as_array().unwrap()), json!(["passed"]));
}

#[test]
fn systemd_hears_of_readiness_life_and_stopping() {
    let desk = Desk::new();
    let systemd = UnixDatagram::bind(desk.sandbox.path("notify")).unwrap();
    systemd.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let hear = |word: &str| loop {
        let mut message = [0; 512];
        systemd.recv(&mut message).unwrap();
        if String::from_utf8_lossy(&message).contains(word) {
            break;
        }
    };
    let listener = UnixListener::bind(desk.sandbox.path(SOCKET)).unwrap();
    let mut daemon = activate(&desk, &listener);
    ["READY=1", "WATCHDOG=1", "WATCHDOG=1"].into_iter().for_each(hear);
    daemon.process.signal(Signal::TERM);
    hear("STOPPING=1");
    assert_eq!(daemon.process.finish().0, Some(0));
    assert!(desk.sandbox.path(SOCKET).exists());
}

#[test]
fn kill_9_at_any_moment_loses_no_finished_run() {
    let desk = Desk::new();
    (0..200).for_each(|n| {
        drop(
            desk.sandbox.write(
                &format!("many/{n}.yaml"),
                super::scenario(&format!("n{n}"), "Berlin", 60_000),
            ),
        )
    });
    let mut daemon = Daemon::start(&desk.sandbox, COLD);
    for round in 1..=8 {
        let calls = || desk.bot.seen().matches("Berlin").count();
        let before = calls();
        let mut client = desk.spawn(&format!("many --json --out out{round}"));
        wait_for("a few calls", || (calls() > before + 1).then_some(()));
        std::thread::sleep(Duration::from_millis(u64::from(round) * 7));
        daemon.process.signal(Signal::KILL);
        let told = std::io::read_to_string(client.0.stdout.take().unwrap()).unwrap();
        let told = told.lines().filter(|line| line.contains(r#""status":"passed""#)).count();
        assert_eq!(client.finish().0, Some(3));

        daemon = Daemon::start(&desk.sandbox, COLD);
        let kept = daemon.ended_plan(round)["total"]["passed"].as_u64().unwrap() as usize;
        assert!(told > 0 && (told..=told + 1).contains(&kept), "told of {told}, kept {kept}");
    }
}

#[test]
fn a_daemon_takes_nothing_that_is_anothers() {
    let desk = Desk::new();
    let serve = || Daemon::command(&desk.sandbox, COLD);
    desk.sandbox.write(SOCKET, "notes");
    Run::of(&mut serve()).expect_exit(2).expect_output("is not a socket");
    assert_eq!(desk.sandbox.read(SOCKET), "notes");
    std::fs::remove_file(desk.sandbox.path(SOCKET)).unwrap();

    let _first = Daemon::start(&desk.sandbox, COLD);
    Run::of(&mut serve()).expect_exit(2).expect_output("another process is listening");
    let same_state = ["serve", "--socket", "other.sock", "--state-dir", "daemon/state"];
    desk.sandbox.voxcheck(same_state).expect_exit(3).expect_output("another daemon is using it");
    desk.run("pass.yaml").expect_exit(0);
}

#[test]
fn an_ending_that_the_history_cannot_take_is_told_to_the_client() {
    let desk = Desk::new();
    let _daemon = Daemon::start(&desk.sandbox, COLD);
    let history = rusqlite::Connection::open(desk.sandbox.path("daemon/state/history.sqlite3"));
    let refuse = "CREATE TRIGGER refuse BEFORE UPDATE OF ending ON plans
                  BEGIN SELECT RAISE(FAIL, 'no room'); END";
    history.unwrap().execute_batch(refuse).unwrap();
    desk.run("fail.yaml").expect_exit(1).expect_output("the daemon did not note how this ended");
}
