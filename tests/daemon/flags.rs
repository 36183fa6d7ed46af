//! A flag that could have no effect is refused.

use std::os::unix::net::UnixListener;

use super::process::COLD;
use super::{Daemon, Desk};
use crate::support::Run;

#[test]
fn serve_refuses_a_token_with_no_port_and_a_socket_that_systemd_replaces() {
    let desk = Desk::new();
    desk.sandbox.write("daemon/token", "0123456789abcdef");
    Run::of(Daemon::command(&desk.sandbox, COLD).args(["--token-file", "token"]))
        .expect_exit(2)
        .expect_output("add --listen");

    let another = UnixListener::bind(desk.sandbox.path("another.sock")).unwrap();
    Run::of(&mut Daemon::activated(&desk.sandbox, COLD, &another))
        .expect_exit(2)
        .expect_output("systemd passes the socket");
}

#[test]
fn a_checks_name_needs_a_place_to_go_and_engine_flags_need_no_daemon() {
    let desk = Desk::new();
    let _daemon = Daemon::start(&desk.sandbox, COLD);
    Run::of(&mut desk.direct("pass.yaml --check a")).expect_exit(2).expect_output("--metrics-file");
    for flag in ["--models-dir", "--cache-dir", "--threads", "--gpu-layers"] {
        desk.run(&format!("pass.yaml {flag} 1")).expect_exit(2).expect_output(flag);
    }
    assert_eq!(desk.bot.seen(), "");

    // A variable is set for every command, and not for this one alone.
    Run::of(desk.direct("pass.yaml").env("VOXCHECK_CHECK", "a")).expect_exit(0);
    let mut with_store = desk.direct(&format!("pass.yaml --daemon {}", super::SOCKET));
    Run::of(with_store.env("VOXCHECK_MODELS", "elsewhere")).expect_exit(0);
}
