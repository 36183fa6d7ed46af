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
