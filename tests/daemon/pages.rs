//! The daemon's pages, as a browser shows them.

use super::Desk;
use super::process::{COLD, Daemon};
use crate::support::browser::Browser;

#[test]
fn a_reader_gets_from_the_index_to_a_failed_call_and_back() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, &format!("{COLD}listen = 0"));
    let odd = "z/../\"<img>&#?";
    desk.run("pass.yaml --check a-well").expect_exit(0);
    desk.run(&format!("pass.yaml --check {odd}")).expect_exit(0);
    desk.run(&format!("fail.yaml --check {odd}")).expect_exit(1);
    daemon.ended_plan(3);

    let mut browser = Browser::start();
    browser.open_url(&format!("http://{}/", daemon.address()));
    browser.expect_text("h1", "1 of 2 checks not passing");
    assert_eq!(browser.texts(".check .name"), [odd, "a-well"]);
    browser.expect_sound_layout("index");

    browser.follow(".check .name").expect_text("h1", odd).expect_text(".tile", "1 of 2");
    assert_eq!(browser.texts(".points .badge"), ["failed", "passed"]);
    browser.expect_sound_layout("trend");

    browser.follow(".points a").expect_text(".run[open] .line.bot", "You said: Sydney");
    browser.follow("nav a").expect_text("h1", "1 of 2 checks not passing");
}
