//! `/metrics`, `--metrics-file` and the alert rules, each read by Prometheus's own promtool.

use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use super::process::{COLD, exchange};
use super::{Daemon, Desk, SOCKET, scenario};
use crate::support::{Run, Sandbox, free_port, project_path, tools_dir};

fn promtool() -> Command {
    let unpacked = tools_dir().join("promtool/usr/bin/promtool");
    Command::new(if unpacked.exists() { unpacked } else { "promtool".into() })
}

#[track_caller]
fn expect_metrics(sandbox: &Sandbox, text: &str, lines: &[&str]) {
    let file = File::open(sandbox.write("scraped", text)).unwrap();
    Run::of(promtool().args(["check", "metrics"]).stdin(file)).expect_exit(0);
    for line in lines {
        assert!(text.lines().any(|it| it == *line), "no {line} in\n{text}");
    }
}

#[test]
fn every_way_to_fail_shows_in_the_daemons_metrics_and_in_a_file() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, COLD);
    desk.sandbox.write("broken.yaml", "name: [");
    let judged = scenario("judged", "Berlin", 1000).replace("text_contains", "eval");
    desk.sandbox.write("judged.yaml", judged);
    let dead = format!("ws://127.0.0.1:{}/ws", free_port());
    let url = desk.bot.url();
    for (check, file, url, code) in [
        ("flaky", "pass.yaml", &url, 0),
        ("flaky", "fail.yaml", &url, 1),
        ("good", "pass.yaml", &url, 0),
        ("down", "pass.yaml", &dead, 1),
        ("broken", "broken.yaml", &url, 2),
        ("no-judge", "judged.yaml", &url, 3),
    ] {
        for to in [["--daemon", SOCKET], ["--metrics-file", "checks.prom"]] {
            let run = ["run", file, "--bot-url", url, "--check", check, "--connect-timeout", "0.5"];
            desk.sandbox.voxcheck(run.into_iter().chain(to)).expect_exit(code);
        }
    }
    let lines = [
        r#"voxcheck_check_up{check="good"} 1"#,
        r#"voxcheck_check_up{check="flaky"} 0"#,
        r#"voxcheck_check_up{check="down"} 0"#,
        r#"voxcheck_check_up{check="broken"} 0"#,
        r#"voxcheck_check_up{check="no-judge"} 0"#,
        r#"voxcheck_check_last_success_timestamp_seconds{check="down"} 0"#,
        r#"voxcheck_check_results_total{check="down",result="failed"} 1"#,
        r#"voxcheck_check_results_total{check="broken",result="undecided"} 1"#,
        r#"voxcheck_runs_total{check="flaky",status="passed"} 1"#,
        r#"voxcheck_runs_total{check="flaky",status="failed"} 1"#,
    ];
    expect_metrics(&desk.sandbox, &desk.sandbox.read("checks.prom"), &lines);
    drop(daemon);
    let restarted = Daemon::start(&desk.sandbox, COLD);
    expect_metrics(&desk.sandbox, &restarted.get("/metrics"), &lines);
    assert!(restarted.get("/plans/5").contains("broken.yaml"));
    assert_eq!(restarted.get("/healthz"), "ok\n");
}

#[test]
fn hostile_names_and_words_stay_text() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, COLD);
    let words = "</script><img src=x onerror=alert(1)>";
    desk.sandbox.write("odd.yaml", scenario("../a\"} 1\nfake 2\\", words, 300));
    let check = r#"../"}\<img>"#;
    desk.run(&format!("odd.yaml --check {check} --metrics-file odd.prom")).expect_exit(1);
    let line = r#"voxcheck_scenario_up{check="../\"}\\<img>",scenario="../a\"} 1\nfake 2\\"} 0"#;
    for text in [daemon.get("/metrics"), desk.sandbox.read("odd.prom")] {
        expect_metrics(&desk.sandbox, &text, &[line]);
    }
    let trend = "/trend?check=..%2F%22%7D%5C%3Cimg%3E";
    for route in ["/", trend, "/plans/1"] {
        let page = daemon.get(route);
        assert!(page.contains("&lt;img&gt;") && !page.contains("<img"), "{page}");
    }
    assert!(daemon.get("/").contains(&trend[1..]));
    assert_eq!(daemon.log().lines().count(), 2, "{}", daemon.log());
    desk.run("odd.yaml --check two\nlines").expect_exit(2);
}

#[test]
fn the_example_alerts_fire_when_they_should() {
    let [rules, cases] = ["systemd/alerts.yml", "tests/daemon/alerts.test.yml"].map(project_path);
    Run::of(promtool().args(["check", "rules"]).arg(rules)).expect_exit(0);
    Run::of(promtool().args(["test", "rules"]).arg(cases)).expect_exit(0);
}

#[test]
fn a_repeated_suite_that_fails_is_down_unless_its_pass_rate_allows_that() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, COLD);
    let manifest = json!({
        "spawn": format!("{:?} demo-bot --timing-only --port {{port}}", env!("CARGO_BIN_EXE_voxcheck")),
        "repeat": 2,
        "suite": [{"bot": "fail.yaml", "scenarios": ["fail.yaml"]}],
    });
    desk.sandbox.write("manifest.yaml", format!("{manifest:#}"));
    for (id, rate, code, up, index, sign) in [
        (1, None, 1, 0, "1 of 1 check not passing", "failed"),
        (2, Some("--min-pass-rate=0"), 0, 1, "1 check passing", "passed"),
    ] {
        let suite = "suite manifest.yaml --scenarios-dir . --check twice --metrics-file a.prom";
        let arguments = suite.split(' ').chain(["--daemon", SOCKET]).chain(rate);
        desk.sandbox.voxcheck(arguments).expect_exit(code).expect_output("2 failed");
        let line = format!(r#"voxcheck_check_up{{check="twice"}} {up}"#);
        for text in [daemon.get("/metrics"), desk.sandbox.read("a.prom")] {
            expect_metrics(&desk.sandbox, &text, &[&line]);
        }
        assert!(daemon.get("/").contains(index));
        let heading = format!(r#"<h1><span class="sign {sign}""#);
        for route in ["/trend?check=twice", &format!("/plans/{id}")] {
            assert!(daemon.get(route).contains(&heading), "{route}");
        }
    }
}

#[test]
fn of_overlapping_plans_the_one_that_ended_last_counts_everywhere() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, COLD);
    let mut began_first = desk.spawn_until_waiting("endless.yaml --check a");
    desk.run("pass.yaml --check a").expect_exit(0);
    daemon.await_metric(r#"voxcheck_check_up{check="a"} 1"#);
    assert!(daemon.get("/").contains("1 check passing"));

    began_first.signal(Signal::INT);
    assert_eq!(began_first.finish().0, Some(3));
    daemon.await_metric(r#"voxcheck_check_up{check="a"} 0"#);
    assert!(daemon.get("/").contains("1 of 1 check not passing"));
    assert!(daemon.get("/trend?check=a").contains(r#"<h1><span class="sign interrupted""#));
}

#[test]
fn a_command_that_is_stopped_while_queued_is_down_in_its_metrics_file() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, &format!("{COLD}queue.max_calls = 1"));
    let check = "pass.yaml --check a --metrics-file a.prom";
    desk.run(check).expect_exit(0);
    let _running = desk.spawn_until_waiting("endless.yaml");
    let mut queued = desk.spawn(check);
    daemon.await_metric("voxcheck_plans_waiting 1");
    queued.signal(Signal::TERM);
    assert_eq!(queued.finish().0, Some(3));

    let lines = [
        r#"voxcheck_check_up{check="a"} 0"#,
        r#"voxcheck_check_results_total{check="a",result="undecided"} 1"#,
    ];
    expect_metrics(&desk.sandbox, &desk.sandbox.read("a.prom"), &lines);
    daemon.ended_plan(3);
    expect_metrics(&desk.sandbox, &daemon.get("/metrics"), &lines);
}

#[test]
fn a_pass_that_cannot_reach_its_metrics_file_is_no_pass_in_the_daemon_either() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, &format!("{COLD}queue.max_calls = 1"));
    let running = desk.spawn_until_waiting("endless.yaml");
    let mut queued = desk.spawn("pass.yaml --check a --metrics-file a.prom");
    daemon.await_metric("voxcheck_plans_waiting 1");
    desk.sandbox.write("a.prom", "node_load1 0.5\n");
    drop(running);
    assert_eq!(queued.finish().0, Some(3));
    assert_eq!(daemon.ended_plan(2)["conclusion"], "undecided");
}

#[test]
fn idle_connections_make_way_for_a_scrape() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, &format!("{COLD}listen = 0"));
    let connect = || {
        let stream = TcpStream::connect(daemon.address()).unwrap();
        // Idle connections time out by themselves after ten seconds, which is too late.
        stream.set_read_timeout(Some(Duration::from_secs(7))).unwrap();
        stream
    };
    // Each has had an answer, and is then kept open.
    let idle = |_| {
        let mut stream = connect();
        stream.write_all(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        stream.read_exact(&mut [0; 12]).unwrap();
        stream
    };
    let _idle = Vec::from_iter((0..300).map(idle));
    assert_eq!(exchange(connect(), "GET /metrics", "Host: localhost", "").0, 200);
}

#[test]
fn status_gives_each_checks_last_result_and_its_age() {
    let desk = Desk::new();
    let status =
        |flags: &[&str]| desk.sandbox.voxcheck([&["status", "--daemon", SOCKET], flags].concat());
    status(&[]).expect_exit(3).expect_output("cannot reach the daemon");
    let _daemon = Daemon::start(&desk.sandbox, COLD);
    desk.run("pass.yaml --check good").expect_exit(0);
    status(&[]).expect_exit(0).expect_output("passed").expect_output(" s ago");
    desk.run("fail.yaml --check bad").expect_exit(1);
    let checks = status(&["--json"]).expect_exit(1).json()["checks"].clone();
    let bad = checks.as_array().unwrap().iter().find(|check| check["name"] == "bad").unwrap();
    assert_eq!(json!([bad["conclusion"], bad["last_pass"]]), json!(["failed", null]));
    assert!(bad["reason"].as_str().unwrap().contains("Sydney"), "{bad}");
}
