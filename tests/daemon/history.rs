//! The state folder: its size, who can read it, a full disk, and a damaged database.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use rustix::process::{Pid, Resource, Rlimit, Signal, prlimit};
use serde_json::Value;

use super::process::{COLD, STATE};
use super::{Daemon, Desk, scenario};
use crate::support::{Run, Sandbox};

fn state_files(sandbox: &Sandbox) -> impl Iterator<Item = walkdir::DirEntry> {
    walkdir::WalkDir::new(sandbox.path(STATE)).min_depth(1).into_iter().map(Result::unwrap)
}

/// Lets the daemon write no more than `bytes` of any file, which for 0 is a full disk.
fn limit_files(daemon: &Daemon, bytes: Option<u64>) {
    let limit = Rlimit { current: bytes, maximum: None };
    prlimit(Some(Pid::from_child(&daemon.process.0)), Resource::Fsize, limit).unwrap();
}

#[test]
fn a_full_disk_is_unhealthy_hides_no_failure_and_loses_no_result() {
    let desk = Desk::new();
    let mut serve = Daemon::command_after(&desk.sandbox, COLD, r#"trap '' XFSZ; exec "$@""#);
    let daemon = Daemon::spawn(&desk.sandbox, &mut serve).until_listening();
    desk.run("pass.yaml --check early").expect_exit(0);
    desk.run("pass.yaml --check late").expect_exit(0);
    assert_eq!(daemon.get("/healthz"), "ok\n");

    let mut under_way = desk.spawn_until_waiting("endless.yaml --check early");
    limit_files(&daemon, Some(0));
    assert_eq!(daemon.request("GET /healthz", "").0, 503, "it shows before any plan has failed");
    daemon.await_metric("voxcheck_up 0");
    assert!(daemon.get("/").contains("The daemon cannot run checks"));
    under_way.signal(Signal::INT);
    assert_eq!(under_way.finish().0, Some(3));
    desk.run("pass.yaml --check late").expect_exit(3).expect_output("history failed");
    let expect_both_down = || {
        for check in ["early", "late"] {
            daemon.await_metric(&format!(r#"voxcheck_check_up{{check="{check}"}} 0"#));
            let labels = format!(r#"check="{check}",result="undecided""#);
            daemon.await_metric(&format!("voxcheck_check_results_total{{{labels}}} 1"));
        }
        assert!(daemon.get("/").contains("2 of 2 checks not passing"));
    };
    expect_both_down();

    limit_files(&daemon, None);
    assert_eq!(daemon.get("/healthz"), "ok\n");
    expect_both_down();
    let cut_short = daemon.ended_plan(3);
    assert_eq!(cut_short["conclusion"], "interrupted");
    assert_eq!(cut_short["results"][0]["error"], "the run was interrupted");
    assert_eq!(daemon.ended_plan(4)["check"], "late");
}

#[test]
fn one_large_plan_does_not_take_the_history_past_its_size() {
    let desk = Desk::new();
    let words = "Sydney ".repeat(1400);
    for n in 0..24 {
        desk.sandbox.write(&format!("many/{n}.yaml"), scenario(&format!("n{n}"), &words, 100));
    }
    let daemon = Daemon::start(&desk.sandbox, &format!("{COLD}history.max_megabytes = 1"));
    desk.run("fail.yaml --check rare").expect_exit(1);
    desk.run("pass.yaml --check large").expect_exit(0);
    desk.run("many --check large --out out").expect_exit(1);
    // The command gets each call's files, even those that the history does not keep.
    (0..24).for_each(|n| drop(desk.sandbox.read(&format!("out/calls/n{n}/timeline.jsonl"))));

    let plan = daemon.ended_plan(3);
    let used: u64 = state_files(&desk.sandbox).map(|it| it.path().metadata().unwrap().len()).sum();
    assert!((500_000..=1_000_000).contains(&used), "{used} bytes");
    let left_out = plan["results_left_out"].as_u64().unwrap() as usize;
    assert!(left_out > 0 && plan["results"].as_array().unwrap().len() == 24 - left_out);
    assert_eq!(plan["total"]["failed"], 24);
    assert!(daemon.get("/plans/3").contains("of the plan&#x27;s 24 runs"));

    // The other check's only plan made room, and that check still fails.
    assert_eq!(daemon.request("GET /v1/plans/1", "").0, 404);
    daemon.await_metric(r#"voxcheck_check_up{check="rare"} 0"#);
    assert!(daemon.get("/").contains("2 of 2 checks not passing"));
    assert!(daemon.get("/trend?check=rare").contains("sign failed"));
}

#[test]
fn the_history_is_private_in_a_folder_that_is_not() {
    let desk = Desk::new();
    let mode = |path: &std::path::Path| path.metadata().unwrap().mode() & 0o777;
    let theirs = desk.sandbox.write(&format!("{STATE}/notes.txt"), "not the daemon's");
    let open_up = || {
        fs::set_permissions(desk.sandbox.path(STATE), Permissions::from_mode(0o755)).unwrap();
        for entry in state_files(&desk.sandbox).filter(|it| it.depth() == 1) {
            fs::set_permissions(entry.path(), Permissions::from_mode(0o755)).unwrap();
        }
    };
    // The second start finds the files of a killed daemon, the write-ahead log among them.
    for _ in 0..2 {
        open_up();
        let _daemon = Daemon::start(&desk.sandbox, COLD);
        desk.run("pass.yaml").expect_exit(0);
        assert!(desk.sandbox.path(STATE).join("history.sqlite3-wal").exists());
        for entry in state_files(&desk.sandbox).filter(|it| it.path() != theirs) {
            assert_eq!(mode(entry.path()) & 0o077, 0, "{entry:?}");
        }
        assert_eq!([mode(&desk.sandbox.path(STATE)), mode(&theirs)], [0o755; 2]);
    }
}

#[test]
fn a_damaged_database_is_left_alone_and_its_remedy_loses_no_call() {
    let desk = Desk::new();
    let mut daemon = Daemon::start(&desk.sandbox, COLD);
    desk.run("fail.yaml").expect_exit(1);
    daemon.process.signal(Signal::TERM);
    daemon.process.finish();

    let database = desk.sandbox.path(STATE).join("history.sqlite3");
    let sound = fs::read(&database).unwrap();
    // The header, and then the last page alone.
    for range in [0..100, sound.len() - 4096..sound.len()] {
        let mut damaged = sound.clone();
        damaged[range].fill(0xee);
        fs::write(&database, &damaged).unwrap();
        Run::of(&mut Daemon::command(&desk.sandbox, COLD))
            .expect_exit(3)
            .expect_output("move history.sqlite3* to another folder");
        assert!(fs::read(&database).unwrap() == damaged);
    }

    fs::rename(&database, desk.sandbox.path("damaged")).unwrap();
    let daemon = Daemon::start(&desk.sandbox, COLD);
    desk.run("pass.yaml").expect_exit(0);
    assert!(daemon.log().contains("history-set-aside"), "{}", daemon.log());
    let outcomes = state_files(&desk.sandbox).filter(|it| it.file_name() == "outcome.json");
    let read = |it: walkdir::DirEntry| serde_json::from_slice(&fs::read(it.path()).unwrap());
    let outcomes: Vec<Value> = outcomes.map(read).collect::<Result<_, _>>().unwrap();
    let mut scenarios = Vec::from_iter(outcomes.iter().map(|it| it["scenario"].as_str().unwrap()));
    scenarios.sort();
    assert_eq!(scenarios, ["fail", "pass"]);
}
