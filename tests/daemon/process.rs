//! A daemon in a test's sandbox, and plain HTTP to it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::Background;
use crate::support::{Sandbox, wait_for};

pub const SOCKET: &str = "daemon.sock";
pub const STATE: &str = "daemon/state";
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

    /// The same, as the arguments of a shell's `script`.
    pub fn command_after(sandbox: &Sandbox, config: &str, script: &str) -> Command {
        let (serve, mut command) = (Self::command(sandbox, config), Command::new("sh"));
        command.args(["-c", script, "sh"]).arg(serve.get_program()).args(serve.get_args());
        command.current_dir(serve.get_current_dir().unwrap());
        command.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command
    }

    /// The same, with `listener` passed as systemd passes a socket.
    pub fn activated(sandbox: &Sandbox, config: &str, listener: &UnixListener) -> Command {
        let script =
            r#"ulimit -c 0; LISTEN_FDS=1 LISTEN_PID=$$ WATCHDOG_PID=$$ exec "$@" 3<&0 </dev/null"#;
        let mut command = Self::command_after(sandbox, config, script);
        command.stdin(OwnedFd::from(listener.try_clone().unwrap()));
        command
    }

    pub fn start(sandbox: &Sandbox, config: &str) -> Self {
        Self::spawn(sandbox, &mut Self::command(sandbox, config)).until_listening()
    }

    pub fn until_listening(mut self) -> Self {
        wait_for("the daemon to listen", || {
            assert!(self.process.0.try_wait().unwrap().is_none(), "{}", self.log());
            self.log().contains("listening on").then_some(())
        });
        self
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
