//! What the tests of the binary share: a sandbox to run it in, and real bots to call.
//!
//! ```ignore
//! let _alone = support::real_time();
//! let bot = ClockBot::start(&["--delay-ms", "500"]);
//! let sandbox = Sandbox::new();
//! sandbox.write("ask.yaml", SCENARIO);
//! let run = sandbox.voxcheck(["run", "ask.yaml", "--json", "--bot-url", &bot.url()]);
//! let results = run.expect_exit(0).json_lines();
//! ```

mod authority;
pub mod browser;
mod clock_bot;
mod isolation;
pub mod mock;
pub mod parrot;
mod pipecat_bot;
mod sandbox;
mod server;

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub use authority::private_authority;
pub use clock_bot::ClockBot;
pub use isolation::isolated;
pub use pipecat_bot::{Pipecat, PipecatBot};
pub use sandbox::{Run, Sandbox, expect_failure};
pub use server::{Peer, Server, free_port, wait_for};

/// A path inside the project.
pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// Where `scripts/test` keeps the bots' environments and models.
pub fn tools_dir() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").filter(|dir| !dir.is_empty()).map(PathBuf::from);
    cache
        .unwrap_or_else(|| env::home_dir().expect("HOME is set").join(".cache"))
        .join("voxcheck-tests")
}

/// A path in the folder of other people's files, for the `outside_files` group.
pub fn outside_file(relative: &str) -> PathBuf {
    let folder = env::var_os("VOXCHECK_OUTSIDE_FILES").expect("VOXCHECK_OUTSIDE_FILES is set");
    Path::new(&folder).join(relative)
}

/// The file of a model that `voxcheck models pull --profile tiny` has installed.
pub fn installed_model(name: &str) -> PathBuf {
    let list = Sandbox::new().voxcheck(["models", "list", "--json"]).expect_exit(0).json();
    let model = list["models"].as_array().unwrap().iter().find(|model| model["name"] == name);
    model.unwrap()["path"].as_str().expect("the tiny profile is pulled").into()
}

/// Keeps other real-time tests waiting, in any process, until it is dropped.
#[must_use = "bind it to a name for the length of the test"]
pub struct RealTime {
    _lock: File,
}

/// Waits for this test's turn. Take it once per test, before a bot is started.
pub fn real_time() -> RealTime {
    fs::create_dir_all(tools_dir()).expect("the cache folder is writable");
    let file = File::create(tools_dir().join("real-time.lock")).expect("the lock file opens");
    file.lock().expect("the lock is taken");
    RealTime { _lock: file }
}

fn json_lines(text: &str) -> Vec<serde_json::Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
    text.lines().map(parse).collect()
}
