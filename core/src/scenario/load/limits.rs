//! The limits on what a file may hold. `docs/limits.md` lists them.

pub(super) const MAX_FILE_BYTES: u64 = 4 << 20;
/// A file's weight once every alias, include and default is written out.
pub(super) const MAX_WEIGHT: usize = 32 << 20;
/// The weight of a manifest's scenario files, each counted as often as it is listed.
pub(super) const MAX_SUITE_WEIGHT: usize = 512 << 20;
/// What a value weighs beyond its text.
pub(super) const VALUE_WEIGHT: usize = 64;
pub(super) const MAX_NESTING: usize = 64;
pub(super) const MAX_INCLUDE_DEPTH: usize = 16;
/// Of turns, expectations, scenarios, metrics, or any other list but free-form data.
pub(super) const MAX_ITEMS: usize = 10_000;
pub(super) const MAX_TURN_CHARS: usize = 10_000;
pub(super) const MAX_IMAGE_BYTES: u64 = 16 << 20;
pub(super) const MAX_DTMF_KEYS: usize = 256;
/// Of one turn's pauses together, as in Pipecat.
pub(super) const MAX_PAUSE_MS: u64 = 60_000;
/// Of a deadline, a delay or a budget.
pub(super) const MAX_WAIT_MS: u64 = 3_600_000;
pub(super) const MAX_CALL_SECONDS: f64 = 86_400.0;
/// Of runs, repeats and calls at once.
pub(super) const MAX_COUNT: u64 = 10_000;
/// Of errors shown, and of warnings.
pub(super) const MAX_PROBLEMS: usize = 200;
