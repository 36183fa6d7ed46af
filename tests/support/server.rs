//! A child process that runs for as long as a test holds it.

use std::net::{Ipv4Addr, TcpListener, TcpStream, UdpSocket};
use std::process::{self, Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{fs, iter, thread};

use tempfile::NamedTempFile;

/// Only a hang reaches this: a Pipecat bot starts in seconds.
const PATIENCE: Duration = Duration::from_secs(120);
const LOG_LINES_SHOWN: usize = 40;

/// A loopback port that nothing listens on, and that nothing will take before its peer starts:
/// none is given twice, and all lie below those that the system gives out.
pub fn free_port() -> u16 {
    static GIVEN: AtomicU32 = AtomicU32::new(0);
    // From a place of each process's own, since two runs of the tests may overlap.
    let start = process::id() % 100 * 90;
    let next = || 23_000 + ((start + GIVEN.fetch_add(1, Ordering::Relaxed)) % 9_000) as u16;
    let is_free = |port: &u16| {
        let address = (Ipv4Addr::LOCALHOST, *port);
        TcpListener::bind(address).is_ok() && UdpSocket::bind(address).is_ok()
    };
    iter::repeat_with(next).take(1_000).find(is_free).expect("a port is free")
}

/// Polls until `ready` gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, mut ready: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = ready() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "waited {PATIENCE:?} for {what}");
        thread::sleep(Duration::from_millis(25));
    }
}

/// Killed when dropped. If the test is failing, its log is printed.
pub struct Peer {
    pub child: Child,
    log: NamedTempFile,
}

impl Peer {
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().expect("a temporary file");
        let sink = || log.as_file().try_clone().expect("the log is open");
        let child = command.stdin(Stdio::null()).stdout(sink()).stderr(sink()).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("{command:?}: {error}")), log }
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap_or_default()).into_owned()
    }

    #[track_caller]
    pub fn await_log(&self, words: &str) {
        wait_for(words, || self.log().contains(words).then_some(()));
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.child.kill();
        let _ = self.child.wait();
        if thread::panicking() {
            let log = self.log();
            let lines = Vec::from_iter(log.lines());
            let tail = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n");
            eprintln!("--- the end of a peer's log\n{tail}");
        }
    }
}

/// A peer that listens on a loopback port.
pub struct Server {
    peer: Peer,
    port: u16,
}

impl Server {
    /// Runs `command` with `--port` and a free port added, and waits until it listens.
    pub fn start(command: &mut Command) -> Self {
        let port = free_port();
        let mut server =
            Self { peer: Peer::start(command.args(["--port", &port.to_string()])), port };
        wait_for("the server to listen", || {
            assert!(server.is_running(), "{command:?} ended before it listened");
            TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok()
        });
        server
    }

    pub fn url(&self) -> String {
        format!("ws://127.0.0.1:{}/ws", self.port)
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.peer.child.try_wait(), Ok(None))
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        self.peer.log()
    }
}
