//! The HTTP API, used with no help from our client. `plan.json` is what `/v1` must always take.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::process::{COLD, exchange, send};
use super::{Daemon, Desk};
use crate::support::Run;

fn plan() -> Value {
    serde_json::from_str(include_str!("plan.json")).unwrap()
}

#[test]
fn a_plan_is_opened_called_and_ended_as_documented() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, COLD);
    let mut held = daemon.connect();
    send(&mut held, "POST /v1/plans", "Host: localhost", &plan().to_string());
    let news = BufReader::new(&held).lines().map(Result::unwrap).find(|it| it.starts_with('{'));
    let news: Value = serde_json::from_str(&news.unwrap()).unwrap();
    let ticket = format!("/v1/tickets/{}", news["admitted"]["ticket"].as_str().unwrap());

    let id = json!({"bot": "b", "label": "b", "scenario": "capital", "kind": "script",
        "attempt": 1, "attempts": 1, "stem": "../../capital"});
    let run = json!({"id": id, "scenario": 0, "url": desk.bot.url()}).to_string();
    let (status, lines) = daemon.request(&format!("POST {ticket}/runs/0"), &run);
    let last: Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
    assert_eq!((status, &last["outcome"]["failures"]), (200, &json!([])), "{lines}");
    assert_eq!(daemon.request("POST /v1/tickets/1/runs/0", &run).0, 410);
    assert_eq!(daemon.request(&format!("POST {ticket}/end"), r#"{"conclusion":"passed"}"#).0, 204);
    assert_eq!(daemon.request(&format!("POST {ticket}/runs/1"), &run).0, 410);

    let listed: Value = serde_json::from_str(&daemon.get("/v1/plans?check=capital")).unwrap();
    assert_eq!((&listed[0]["id"], &listed[0]["conclusion"]), (&json!(1), &json!("passed")));
    assert_eq!(daemon.request("DELETE /v1/checks/capital", "").0, 204);
    assert_eq!(daemon.get("/v1/plans"), "[]");
    assert!(!daemon.get("/metrics").contains("capital"));
}

#[test]
fn a_request_cannot_name_a_path_a_command_or_an_endless_wait() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, COLD);
    let file = desk.sandbox.write("private.wav", "not for the daemon");
    let (scenario, turn) = ("/scenarios/0", "/scenarios/0/plot/script/turns/0");
    let ages = json!({"secs": u64::MAX, "nanos": 0});
    for (place, key, value, words) in [
        (turn, "image", json!(file), "opens no path"),
        (turn, "input", json!({"recording": {"path": file, "text": "a"}}), "opens no path"),
        (
            scenario,
            "line",
            json!({"noise": {"kind": {"file": file}, "snr_db": 9}}),
            "opens no path",
        ),
        ("", "engines", json!({"models_dir": file}), "engines.models_dir"),
        ("", "spawn", json!("true"), "does not know the field"),
        (turn, "input", json!({"words": [{"pause": ages}]}), "pauses for over"),
        ("", "options", json!({"settle": ages}), "longer than a day"),
        ("", "check", json!("two\nlines"), "one line"),
        ("", "scenarios", json!([]), "nothing to run"),
    ] {
        let mut plan = plan();
        plan.pointer_mut(place).unwrap()[key] = value;
        let (status, body) = daemon.request("POST /v1/plans", &plan.to_string());
        assert!(status == 400 && body.contains(words), "{key}: {status} {body}");
    }
    assert_eq!(daemon.request("POST /v1/plans", "{").0, 400);
    desk.run("pass.yaml").expect_exit(0);
}

#[test]
fn tcp_only_reads_and_only_for_local_names() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, &format!("{COLD}listen = 0"));
    let address = daemon.address();
    assert!(address.starts_with("127.0.0.1:"), "{address}");
    let status = |line, host| exchange(TcpStream::connect(&address).unwrap(), line, host, "").0;
    assert_eq!(status("GET /metrics", "Host: localhost:1"), 200);
    assert_eq!(status("GET /healthz", "Host: [::1]:1"), 200);
    assert_eq!(status("GET /v1/plans", "Host: rebound.example"), 403);
    assert_eq!(status("POST /v1/plans", "Host: localhost"), 405);
    assert_eq!(status("POST /v1/false-starts", "Host: localhost"), 404);
    assert_eq!(status("DELETE /v1/checks/a", "Host: localhost"), 404);
}

#[test]
fn a_token_is_asked_for_and_is_needed_off_loopback() {
    let desk = Desk::new();
    let open = Run::of(&mut Daemon::command(&desk.sandbox, "listen = '0.0.0.0:0'"));
    open.expect_exit(2).expect_output("needs a token");
    let config = format!("{COLD}listen = 0\ntoken_file = 'token'");
    desk.sandbox.write("daemon/token", "\n");
    Run::of(&mut Daemon::command(&desk.sandbox, &config))
        .expect_exit(2)
        .expect_output("16 or more");

    desk.sandbox.write("daemon/token", "\u{feff}0123456789abcdef\r\n");
    let daemon = Daemon::start(&desk.sandbox, &config);
    for (header, status) in [
        ("Host: localhost", 401),
        ("Authorization: Bearer 0123456789abcde", 401),
        ("Authorization: Bearer 0123456789abcdef", 200),
        ("Authorization: Basic YW5uOjAxMjM0NTY3ODlhYmNkZWY=", 200),
    ] {
        let stream = TcpStream::connect(daemon.address()).unwrap();
        assert_eq!(exchange(stream, "GET /metrics", header, "").0, status, "{header}");
    }
}
