//! The history that version 0.1.0 wrote, in `tests/released/history`, opens whole.

use std::fs;

use serde_json::{Value, json};

use super::Daemon;
use super::process::{COLD, STATE};
use crate::support::browser::Browser;
use crate::support::{Sandbox, project_path};

const FIXTURE: &str = "tests/released/history";

/// A daemon on a copy of the history, as if its last plan had ended `hours_ago`.
fn serve(sandbox: &Sandbox, hours_ago: i64) -> Daemon {
    let fixture = project_path(FIXTURE);
    for file in walkdir::WalkDir::new(&fixture).into_iter().map(Result::unwrap) {
        if file.file_type().is_file() {
            let name = file.path().strip_prefix(&fixture).unwrap().display();
            sandbox.write(&format!("{STATE}/{name}"), fs::read(file.path()).unwrap());
        }
    }
    let db = rusqlite::Connection::open(sandbox.path(STATE).join("history.sqlite3")).unwrap();
    let mut checks = db.prepare("SELECT name, ended_ms FROM checks ORDER BY ended_ms").unwrap();
    let checks = checks.query_map([], |row| <(String, i64)>::try_from(row)).unwrap();
    let checks = Vec::from_iter(checks.map(Result::unwrap));
    let shift = jiff::Timestamp::now().as_millisecond() - hours_ago * 3_600_000 - checks[4].1;
    let plans = "UPDATE plans SET started_ms = started_ms + ?1, ended_ms = ended_ms + ?1";
    db.execute(plans, [shift]).unwrap();
    for (name, ended_ms) in checks {
        let [old, new] = [ended_ms, ended_ms + shift].map(|ms| (ms as f64 / 1000.0).to_string());
        let check = "UPDATE checks SET ended_ms = ended_ms + ?, metrics = replace(metrics, ?, ?)
                     WHERE name = ?";
        db.execute(check, rusqlite::params![shift, old, new, name]).unwrap();
    }
    Daemon::start(sandbox, &format!("{COLD}listen = 0"))
}

fn get_json(daemon: &Daemon, route: &str) -> Value {
    serde_json::from_str(&daemon.get(route)).unwrap()
}

#[test]
fn every_plan_run_file_and_metric_is_served() {
    let sandbox = Sandbox::new();
    let daemon = serve(&sandbox, 0);
    let plans = get_json(&daemon, "/v1/plans");
    let gist = |it: &Value| json!([it["check"], it["conclusion"], it["latency"]]);
    let expected = json!([
        ["speed", "failed", {"count": 12, "p50": 422.0, "p95": null}],
        ["spoken", "passed", {"count": 3, "p50": 422.0, "p95": 425.0}],
        // A repeated suite then passed at any rate, and the history says what its command said.
        ["repeated", "passed", null],
        ["wrong", "failed", null],
        ["capital", "passed", null],
    ]);
    assert_eq!(Value::from_iter(plans.as_array().unwrap().iter().map(gist)), expected);

    for (id, runs, files_each) in [(1, 1, 3), (2, 1, 3), (3, 2, 3), (4, 1, 0), (5, 4, 0)] {
        let plan = get_json(&daemon, &format!("/v1/plans/{id}"));
        let lengths = ["results", "runs"].map(|key| plan[key].as_array().unwrap().len());
        assert_eq!((lengths, &plan["results_left_out"]), ([runs; 2], &json!(0)));
        let page = daemon.get(&format!("/plans/{id}"));
        assert!(!page.contains("could not be read") && !page.contains("damaged"), "{page}");
        for run in plan["runs"].as_array().unwrap() {
            let (number, files) = (&run["number"], run["files"].as_array().unwrap());
            daemon.get(&format!("/plans/{id}/runs/{number}"));
            assert_eq!(files.len(), files_each);
            for name in files.iter().map(|name| name.as_str().unwrap()) {
                let served = daemon.get(&format!("/v1/plans/{id}/runs/{number}/{name}"));
                let stored = project_path(&format!("{FIXTURE}/history-calls/{id}/{number}/{name}"));
                assert_eq!(served, fs::read_to_string(stored).unwrap());
                sandbox.write(&format!("fetched/{id}/{number}/{name}"), served);
            }
        }
    }
    sandbox.voxcheck(["replay", "fetched/1/0"]).expect_exit(0);
    sandbox.voxcheck(["replay", "fetched/2/0"]).expect_exit(1).expect_output("Sydney");
    for name in ["call.wav", "..%2F..%2F..%2Fhistory.sqlite3"] {
        assert_eq!(daemon.request(&format!("GET /v1/plans/1/runs/0/{name}"), "").0, 404);
    }

    assert!(daemon.get("/plans/3").contains("passed a repeated suite at any rate"));

    let (scraped, now) = (sandbox.read(&format!("{STATE}/scraped.prom")), daemon.get("/metrics"));
    for line in scraped.lines().filter(|line| !line.contains("timestamp")) {
        assert!(now.lines().any(|it| it == line), "no {line} in\n{now}");
    }
    daemon.await_metric(r#"voxcheck_check_overdue{check="capital"} 0"#);
    assert!(daemon.get("/").contains("2 of 5 checks not passing</h1>"));
}

#[test]
fn checks_that_stopped_are_overdue_and_a_benchs_trend_has_its_reports_figures() {
    let sandbox = Sandbox::new();
    let daemon = serve(&sandbox, 48);
    daemon.await_metric(r#"voxcheck_check_overdue{check="capital"} 1"#);
    let mut browser = Browser::start();
    browser.open_url(&format!("http://{}/", daemon.address()));
    browser.expect_text("h1", "2 of 5 checks not passing, and 3 overdue");
    let states = ["failed", "failed", "overdue", "overdue", "overdue"];
    assert_eq!(browser.texts(".check .badge"), states);
    browser.expect_sound_layout("index-overdue");

    browser.follow(".check .name").expect_text("h1", "speed");
    assert_eq!(browser.texts(".points td.number"), ["422 ms", "never"]);
    assert_eq!(browser.texts(".tile dd"), ["0 of 1", "422 ms", "never"]);
    browser.expect_sound_layout("trend-bench");
    browser.follow(".points th a");
    let reported = browser.texts(".bench tbody tr").into_iter().find(|it| it.contains("voice_to"));
    let reported = reported.unwrap();
    assert!(reported.contains("422.0") && reported.contains("never"), "{reported}");
}
