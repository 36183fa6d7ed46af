//! Calls over Twilio Media Streams. `tests/latency.rs` times them.

mod carrier;
mod hostile;
mod phone_bot;
mod pipecat;
mod refusals;
mod webhook;

use crate::support::{Run, Sandbox};

const IN_AUDIO: &str = "user: {modality: audio}\njudge: {modality: audio}\n";

/// The arguments that run `file` against the phone bot at `url`.
fn calling<'a>(file: &'a str, url: &'a str) -> Vec<&'a str> {
    vec!["run", file, "--wire", "twilio", "--json", "--bot-url", url]
}

/// A sandbox whose `s.yaml` takes `turns`.
pub fn with_turns(turns: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", format!("name: s\n{IN_AUDIO}turns: {turns}"));
    sandbox
}

/// Calls a bot whose voice is a tone.
fn call_mock(sandbox: &Sandbox, url: &str, flags: &[&str]) -> Run {
    sandbox.voxcheck([&calling("s.yaml", url)[..], &["--any-sound"], flags].concat())
}
