//! How far the client's speaker has got in the server's audio, which comes faster than it plays.

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use serde_json::Value;

/// An id is the server's to choose, and a longer one is of no item.
const LONGEST_ID: usize = 256;

/// So much of one part of one item.
pub(super) struct Heard {
    pub(super) item: String,
    pub(super) part: u64,
    pub(super) length: Duration,
}

#[derive(Default)]
pub(super) struct Playback {
    /// Each part that has not played out, whole, with when it will have.
    parts: VecDeque<(Heard, Duration)>,
    /// Whether more of the last part may come.
    is_open: bool,
    pub(super) is_speaking: bool,
}

impl Playback {
    /// Queues the audio of `delta`, which lasts `length`.
    pub(super) fn add(&mut self, now: Duration, delta: &Value, length: Duration) {
        let item =
            delta["item_id"].as_str().filter(|id| id.len() <= LONGEST_ID).unwrap_or_default();
        let part = delta["content_index"].as_u64().unwrap_or_default();
        let ends = self.parts.back().map_or(now, |last| last.1.max(now)) + length;
        let so_far = self.parts.pop_back_if(|(last, _)| last.item == item && last.part == part);
        while self.parts.pop_front_if(|(_, ends)| *ends <= now).is_some() {}
        let length = length + so_far.map_or(Duration::ZERO, |(so_far, _)| so_far.length);
        self.parts.push_back((Heard { item: item.into(), part, length }, ends));
        (self.is_open, self.is_speaking) = (true, true);
    }

    pub(super) fn close(&mut self) {
        self.is_open = false;
    }

    /// When the speech will be over, if all of it has come.
    pub(super) fn ends_at(&self) -> Option<Duration> {
        self.parts.back().map(|last| last.1).filter(|_| !self.is_open)
    }

    /// Whether the speech has just played out.
    pub(super) fn finish(&mut self, now: Duration) -> bool {
        let is_over = self.ends_at().is_some_and(|ends| ends <= now);
        if is_over {
            *self = Self::default();
        }
        is_over
    }

    /// Drops what has not played. Tells how much was heard of each part that this cuts short.
    pub(super) fn stop(&mut self, now: Duration) -> Vec<Heard> {
        let Self { parts, is_open, .. } = mem::take(self);
        let last = parts.len().saturating_sub(1);
        let cut = parts.into_iter().enumerate().filter_map(|(place, (part, ends))| {
            let length = part.length.saturating_sub(ends.saturating_sub(now));
            let is_cut = ends > now || (is_open && place == last);
            (is_cut && !part.item.is_empty()).then_some(Heard { length, ..part })
        });
        cut.collect()
    }
}
