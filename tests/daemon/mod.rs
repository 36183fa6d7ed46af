//! `voxcheck serve`, and the commands that call through it.

mod api;
mod flags;
mod history;
mod lifecycle;
mod monitoring;
mod pages;
pub mod process;
mod queue;
mod released;
mod sameness;

use std::process::{Child, Command, Stdio};

use process::{Daemon, SOCKET};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::parrot::{self, Parrot};
use crate::support::{Run, Sandbox, wait_for};

/// A typed turn whose reply must hold "Berlin".
fn scenario(name: &str, says: &str, within_ms: u32) -> String {
    let expect = json!([{"event": "response", "text_contains": "Berlin", "within_ms": within_ms}]);
    format!("{:#}", json!({"name": name, "turns": [{"user": says, "expect": expect}]}))
}

/// A parrot, and a folder with `pass.yaml`, `fail.yaml`, `slow.yaml` and `endless.yaml`.
struct Desk {
    sandbox: Sandbox,
    bot: Parrot,
}

impl Desk {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("pass.yaml", scenario("pass", "Berlin", 60_000));
        sandbox.write("fail.yaml", scenario("fail", "Sydney", 300));
        sandbox.write("slow.yaml", scenario("slow", parrot::IGNORED, 2000));
        sandbox.write("endless.yaml", scenario("endless", parrot::IGNORED, 600_000));
        Self { sandbox, bot: Parrot::start() }
    }

    /// `voxcheck run` against the parrot with no daemon; `arguments` are split at spaces.
    fn direct(&self, arguments: &str) -> Command {
        self.bot.run_from(&self.sandbox, arguments)
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(self.direct(arguments).env("VOXCHECK_DAEMON", SOCKET))
    }

    fn spawn(&self, arguments: &str) -> Background {
        Background::of(self.direct(arguments).env("VOXCHECK_DAEMON", SOCKET))
    }

    /// Returns once the parrot has been sent the text that it leaves unanswered.
    fn spawn_until_waiting(&self, arguments: &str) -> Background {
        let count = || self.bot.seen().matches(parrot::IGNORED).count();
        let before = count();
        let client = self.spawn(arguments);
        wait_for("the call", || (count() > before).then_some(()));
        client
    }
}

/// A command under way, killed when dropped.
pub struct Background(Child);

impl Background {
    fn of(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap())
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Its exit code and standard output.
    fn finish(&mut self) -> (Option<i32>, String) {
        let status = wait_for("the command to end", || self.0.try_wait().unwrap());
        let stdout = self.0.stdout.take().map(|pipe| std::io::read_to_string(pipe).unwrap());
        (status.code(), stdout.unwrap_or_default())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
