//! The daemon's log, on standard error.

use std::io::Write;

use crate::text::printable;

/// Writes one line. A log that nobody reads is no reason to stop.
pub(super) fn log(line: &str) {
    let _ = std::io::stderr().write_all((printable(line) + "\n").as_bytes());
}
