//! Has the user's own pip or npm download a package.

use std::path::Path;
use std::process::{Command, Stdio};

/// Runs `command` in `folder`. If it fails, `fix` says what to install, and `source` where it looks.
pub(super) fn run(
    command: &mut Command,
    folder: &Path,
    fix: &str,
    source: &str,
) -> Result<(), String> {
    // Both read code or settings from their working folder, which must not be one that others wrote.
    let output = command.current_dir(folder).stdin(Stdio::null()).output();
    let output =
        output.map_err(|error| format!("{}: {error}. {fix}", command.get_program().display()))?;
    if output.status.success() {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(format!("{}\n{fix} and its {source}", complaint.trim()))
}
