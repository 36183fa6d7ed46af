//! The daemon's pages, as a browser shows them.

use std::net::TcpStream;

use super::Desk;
use super::process::{COLD, Daemon, exchange};
use crate::support::browser::Browser;

#[test]
fn a_reader_gets_from_the_index_to_a_failed_call_and_back() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, &format!("{COLD}listen = 0"));
    let odd = "z/../\"<img>&#?";
    desk.run("pass.yaml --check a-well").expect_exit(0);
    desk.run(&format!("pass.yaml --check {odd}")).expect_exit(0);
    desk.run(&format!("pass.yaml fail.yaml --check {odd}")).expect_exit(1);
    daemon.ended_plan(3);

    let mut browser = Browser::start();
    browser.open_url(&format!("http://{}/", daemon.address()));
    browser.expect_text("h1", "1 of 2 checks not passing");
    assert_eq!(browser.texts(".check .name"), [odd, "a-well"]);
    browser.expect_sound_layout("index");

    browser.follow(".check .name").expect_text("h1", odd).expect_text(".tile", "1 of 2");
    assert_eq!(browser.texts(".points .badge"), ["failed", "passed"]);
    browser.expect_sound_layout("trend");

    browser.follow(".points .runs a:last-child").expect_text("h1", "1 of 1 run failed");
    browser.expect_text(".run[open] .line.bot", "You said: Sydney");
    browser.follow("nav a:last-child").expect_text("h1", "1 of 2 runs failed");
    browser.follow("nav a").expect_text("h1", "1 of 2 checks not passing");
}

#[test]
fn a_wrong_address_is_a_page_for_a_person_and_json_for_a_program() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, &format!("{COLD}listen = 0"));
    let (browser, program) =
        ("localhost\r\nAccept: text/html", "localhost\r\nAccept: application/json");
    for (route, host, status, is_page) in [
        ("/nowhere", browser, 404, true),
        ("/plans/7", browser, 404, true),
        ("/plans/seven", browser, 400, true),
        ("/plans/7/runs/0", browser, 404, true),
        ("/trend", browser, 400, true),
        ("/trend?check=%3Cimg%3E", browser, 404, true),
        ("/", "rebound.example", 403, true),
        ("/plans/7", program, 404, false),
        ("/v1/plans/7", browser, 404, false),
        ("/v1/nowhere", browser, 404, false),
    ] {
        let stream = TcpStream::connect(daemon.address()).unwrap();
        let (code, body) = exchange(stream, &format!("GET {route}"), &format!("Host: {host}"), "");
        let start = if is_page { "<!doctype html>" } else { r#"{"error":"# };
        assert!(code == status && body.starts_with(start), "{route}: {code} {body}");
        assert!(!body.contains("<img"), "{body}");
    }
}
