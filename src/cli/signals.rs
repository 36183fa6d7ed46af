//! Ctrl-C, SIGTERM and SIGHUP cancel a plan, which then still writes its reports.

use std::sync::OnceLock;
use std::{fs, io};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::Exit;

/// A token that the first signal cancels, even one that came during an earlier plan.
pub(super) fn interruption() -> io::Result<CancellationToken> {
    static INTERRUPTED: OnceLock<CancellationToken> = OnceLock::new();
    if let Some(token) = INTERRUPTED.get() {
        return Ok(token.child_token());
    }
    let token = INTERRUPTED.get_or_init(CancellationToken::new);
    watch(token)?;
    Ok(token.child_token())
}

/// A second Ctrl-C or SIGTERM ends the process at once, which still takes the spawned bots with it.
/// SIGHUP never does, since a closing terminal and its shell each send one.
fn watch(interrupted: &'static CancellationToken) -> io::Result<()> {
    // On a thread of their own, signals are heeded however busy the calls are.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listen = |kind| runtime.block_on(async { signal(kind) });
    let mut interrupts = listen(SignalKind::interrupt())?;
    let mut terminations = listen(SignalKind::terminate())?;
    if !is_ignored(SignalKind::hangup()) {
        let mut hangups = listen(SignalKind::hangup())?;
        runtime.spawn(async move {
            hangups.recv().await;
            interrupted.cancel();
        });
    }
    let watch = async move {
        for ends_the_process in [false, true] {
            tokio::select! {
                _ = interrupts.recv() => {}
                _ = terminations.recv() => {}
            }
            if ends_the_process {
                std::process::exit(Exit::Undecided as i32);
            }
            interrupted.cancel();
        }
    };
    std::thread::Builder::new().name("signals".into()).spawn(move || runtime.block_on(watch))?;
    Ok(())
}

/// Whether the process was started with `signal` ignored, as `nohup` does for SIGHUP.
fn is_ignored(signal: SignalKind) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| (mask >> (signal.as_raw_value() - 1)) & 1 == 1)
}
