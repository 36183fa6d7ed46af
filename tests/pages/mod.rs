//! `report.html` and `voxcheck report`, as a browser shows them.

mod calls;
mod kinds;
mod merging;
mod sizes;
mod text;
mod turns;

use serde_json::{Value, json};

use crate::support::parrot::Parrot;
use crate::support::{Run, Sandbox};

/// A scenario that says `said` to a parrot, and passes if that holds `wanted`.
fn echo(name: &str, said: &str, wanted: &str) -> Value {
    let check = json!({"event": "response", "text_contains": wanted, "within_ms": 500});
    json!({"name": name, "turns": [{"user": said, "expect": [check]}]})
}

/// Runs `scenarios` against a parrot, with `flags` split at spaces.
fn call_parrot(sandbox: &Sandbox, scenarios: &[Value], flags: &str) -> Run {
    sandbox.write("echo.yaml", format!("{:#}", json!({"name": "echo", "scenarios": scenarios})));
    let url = Parrot::start().url();
    let fixed = ["run", "echo.yaml", "--settle-ms", "20", "--bot-url", &url];
    sandbox.voxcheck(fixed.into_iter().chain(flags.split(' ')))
}
