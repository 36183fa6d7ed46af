//! `/metrics`, `--metrics-file` and the alert rules, each read by Prometheus's own promtool.

use std::fs::File;
use std::process::Command;

use super::process::COLD;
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
