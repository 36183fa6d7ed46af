//! A daemon in a test's sandbox, and plain HTTP to it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::Background;
use crate::support::{Sandbox, wait_for};

pub const SOCKET: &str = "daemon.sock";
/// For the tests whose calls are typed.
pub const COLD: &str = "engines.preload = false\n";

pub struct Daemon {
    pub process: Background,
    socket: PathBuf,
    log: PathBuf,
}

impl Daemon {
    /// `voxcheck serve` with this config, in a working folder that is not the clients'.
    pub fn command(sandbox: &Sandbox, config: &str) -> Command {
        let config = sandbox.write("daemon/voxcheck.toml", config);
        let mut command = sandbox.command();
        command.current_dir(sandbox.path("daemon")).args(["serve", "--state-dir", "state"]);
        command.arg("--config").arg(config).arg("--socket").arg(sandbox.path(SOCKET));
        command
    }

    pub fn start(sandbox: &Sandbox, config: &str) -> Self {
        let mut daemon = Self::spawn(sandbox, &mut Self::command(sandbox, config));
        wait_for("the daemon to listen", || {
            assert!(daemon.process.0.try_wait().unwrap().is_none(), "{}", daemon.log());
            daemon.log().contains("listening on").then_some(())
        });
        daemon
    }

    pub fn spawn(sandbox: &Sandbox, command: &mut Command) -> Self {
        let log = sandbox.path("daemon/log");
        let process = Background(command.stderr(File::create(&log).unwrap()).spawn().unwrap());
        Self { process, socket: sandbox.path(SOCKET), log }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// The TCP address that it announced.
    pub fn address(&self) -> String {
        self.log().split_once("http://").unwrap().1.lines().next().unwrap().to_owned()
    }

    pub fn connect(&self) -> UnixStream {
        UnixStream::connect(&self.socket).unwrap()
    }

    /// `line` is a method and a route.
    pub fn request(&self, line: &str, body: &str) -> (u16, String) {
        exchange(self.connect(), line, "Host: localhost", body)
    }

    #[track_caller]
    pub fn get(&self, route: &str) -> String {
        let (status, body) = self.request(&format!("GET {route}"), "");
        assert_eq!(status, 200, "{route}: {body}");
        body
    }

    /// The plan `id`, once it has ended.
    pub fn ended_plan(&self, id: u32) -> Value {
        wait_for("the plan to end", || {
            let (_, body) = self.request(&format!("GET /v1/plans/{id}"), "");
            serde_json::from_str::<Value>(&body).ok().filter(|plan| plan["ended_at"].is_string())
        })
    }

    /// Waits until `/metrics` has this line.
    pub fn await_metric(&self, line: &str) {
        wait_for(line, || self.get("/metrics").lines().any(|it| it == line).then_some(()));
    }
}

/// In HTTP 1.0, so that the answer is not chunked.
pub fn send(stream: &mut impl Write, line: &str, headers: &str, body: &str) {
    let length = body.len();
    let request = format!("{line} HTTP/1.0\r\n{headers}\r\nContent-Length: {length}\r\n\r\n{body}");
    stream.write_all(request.as_bytes()).unwrap();
}

pub fn exchange(
    mut stream: impl Read + Write,
    line: &str,
    headers: &str,
    body: &str,
) -> (u16, String) {
    send(&mut stream, line, headers, body);
    let answer = std::io::read_to_string(stream).unwrap();
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
}
