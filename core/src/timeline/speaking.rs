//! When a bot starts and stops speaking, told from its sound where it does not say.
//!
//! The ear knows a voice only after its onset, and an end only after a silence. Such an event
//! takes its place among the others when it is known, and meets a deadline by when it happened.

use std::time::Duration;

use super::{Closing, LONGEST_PAUSE_IN_PIECE, LONGEST_PAUSE_IN_STRETCH, Sound, Stretch, Timeline};
use crate::timeline::EventKind::{self, BotInterrupted, BotStartedSpeaking, BotStoppedSpeaking};

impl Timeline {
    /// The longest that an event of this kind may have happened before it is known.
    pub fn longest_lag(&self, kind: EventKind) -> Duration {
        match kind {
            BotStartedSpeaking | BotStoppedSpeaking if self.is_sound_only => {
                LONGEST_PAUSE_IN_STRETCH
            }
            _ => Duration::ZERO,
        }
    }

    /// Whether `stretch`, silent from `from` on, was only in a pause when the bot broke it off. By
    /// sound alone, a bot whose audio had run out had finished.
    pub fn was_cut_in_pause(&self, stretch: &Stretch, from: Duration) -> bool {
        self.broken_off(stretch, from)
            .is_some_and(|at| !self.is_sound_only || self.supply.cuts.binary_search(&at).is_ok())
    }

    /// When the bot broke `stretch` off, if it did so from `from` on.
    fn broken_off(&self, stretch: &Stretch, from: Duration) -> Option<Duration> {
        let mut until = stretch.closed.unwrap_or(Duration::MAX);
        // A bot may clear the speaker at every turn. After so long a silence, it had finished.
        if self.is_sound_only {
            until = until.min(stretch.end + LONGEST_PAUSE_IN_PIECE);
        }
        self.events_of(BotInterrupted, from, until).next().map(|event| event.at)
    }

    /// Follows the speech's own note of `sound`.
    pub(super) fn note_speaking(&mut self, at: Duration, sound: Sound) {
        let Some(stretch) = self.speech.stretches.last().filter(|_| self.is_sound_only) else {
            return;
        };
        // Speech that a broken connection or the caller's hang-up cut short was not finished.
        let is_cut = self.hung_up.is_some()
            || self.closed.as_ref().is_some_and(|closed| closed.1 != Closing::HungUp);
        match sound {
            Sound::Voice { onset } => self.events.heard(BotStartedSpeaking, at, onset),
            Sound::Ended { .. } if stretch.voice.is_some() && !is_cut => {
                let end = self.broken_off(stretch, stretch.end).unwrap_or(stretch.end);
                self.events.heard(BotStoppedSpeaking, at, end);
            }
            _ => {}
        }
    }
}
