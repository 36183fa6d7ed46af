//! Calls over SIP, each in a network that has only loopback.

mod asterisk;
mod calls;
mod commands;
mod far_end;
mod hostile;
mod proxy;

use std::process::Command;

use crate::support::{Run, Sandbox, private_authority};
use crate::twilio::with_turns;

const GREETING: &str = "Welcome to the garden centre. Please enter your number.";
const HEARS_TONE: &str = "[expect: [{event: bot_stopped_speaking, within_ms: 4000}]]";

fn command(sandbox: &Sandbox, url: &str, flags: &[&str]) -> Command {
    let mut command = sandbox.command();
    command.args(["run", "s.yaml", "--json", "--bot-url", url]).args(flags);
    command
}

/// Calls a bot whose voice is a tone.
fn call_mock(turns: &str, url: &str, flags: &[&str]) -> Run {
    Run::of(command(&with_turns(turns), url, flags).arg("--any-sound"))
}

/// A folder with what a real peer plays and shows: `greeting.wav`, then `silence` seconds of
/// nothing, and `server.pem`, which `authority.pem` vouches for.
fn peers_files(silence: &str) -> Sandbox {
    let files = Sandbox::new();
    files.voxcheck(["say", GREETING, "-o", "said.wav"]).expect_exit(0);
    let mut sox = Command::new("sox");
    sox.args(["said.wav", "-r", "8000", "greeting.wav", "pad", "0.3", silence]);
    Run::of(sox.current_dir(files.dir())).expect_exit(0);
    let (server, authority) = private_authority();
    files.write("server.pem", server);
    files.write("authority.pem", authority);
    files
}
