//! Whether the speaker had audio to play when the bot cleared it.

use std::time::Duration;

use super::EventKind::BotInterrupted;
use super::{Happening, Report};

/// The most that a paced bot's next frame is late.
const LATE_FRAME: Duration = Duration::from_millis(100);

/// Whether the speaker has audio to play, silent or not.
#[derive(Debug, Default)]
pub(super) struct AudioSupply {
    until: Duration,
    /// When the bot cleared it while it had.
    pub(super) cuts: Vec<Duration>,
}

impl AudioSupply {
    pub(super) fn note(&mut self, at: Duration, what: &Happening) {
        match *what {
            Happening::BotAudio { samples, rate } => {
                self.until = self.until.max(at).saturating_add(rate.duration_of(samples));
            }
            Happening::Bot(Report::Event { kind: BotInterrupted, .. }) => {
                if at.saturating_sub(self.until) <= LATE_FRAME {
                    self.cuts.push(at);
                }
                self.until = self.until.min(at);
            }
            _ => {}
        }
    }
}
