//! The most that a bot may do to a call. Each is far above real use.

use std::time::Duration;

/// One message.
pub(super) const MESSAGE_BYTES: usize = 16 << 20;
/// Messages that have arrived and are not yet decoded.
pub(super) const UNREAD_BYTES: usize = 64 << 20;
/// Messages other than audio in one call, which stay in memory, and their size together.
pub(super) const REPORTS: usize = 200_000;
pub(super) const REPORT_BYTES: usize = 64 << 20;
/// Audio frames that wait to be played, and their length together.
pub(super) const QUEUED_FRAMES: usize = 100_000;
pub(super) const QUEUED_AUDIO: Duration = Duration::from_secs(600);
/// How long a write may be held up by a bot that does not read.
pub(super) const BLOCKED_WRITE: Duration = Duration::from_secs(10);
