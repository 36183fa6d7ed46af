//! Plays the bot's packets by their timestamps, through the shortest jitter buffer that loses none.
//!
//! A late packet delays those after it, as on any wire. That delay is given back in the next
//! silence, so that one hiccup is not in every later figure.

use std::collections::VecDeque;
use std::time::Duration;

use super::packet::Packet;
use crate::audio::{Pcm, SampleRate};
use crate::wire::Incoming;

/// A timestamp that asks for a longer wait than this has jumped.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// A delay that no packet has needed for this long is given back.
const MEMORY: Duration = Duration::from_millis(500);
/// A shorter silence is part of the speech, and keeps its length.
const SHORTEST_SILENCE: Duration = Duration::from_millis(250);
/// A longer gap is a silence that the sender did not mark, and no jitter.
const MOST_JITTER: Duration = Duration::from_secs(1);

pub(super) struct Playout {
    clock: SampleRate,
    /// The last packet's source, its arrival, and where its audio began and ended in ticks.
    last: Option<(u32, Duration, u32, u32)>,
    /// When all that was handed on will have played, and when its last audible part will.
    free_at: Duration,
    audible_until: Duration,
    /// When recent packets came and how long they waited, less any that waited longer than a later one.
    waits: VecDeque<(Duration, Duration)>,
    pub(super) jitter: Jitter,
}

impl Playout {
    pub(super) fn new(clock: SampleRate) -> Self {
        Self {
            clock,
            last: None,
            free_at: Duration::ZERO,
            audible_until: Duration::ZERO,
            waits: VecDeque::new(),
            jitter: Jitter::default(),
        }
    }

    /// `pcm` is the audio of `packet`.
    pub(super) fn play(&mut self, now: Duration, packet: &Packet, mut pcm: Pcm) -> [Incoming; 2] {
        let gap = self.gap_before(packet, &pcm);
        let earliest = self.free_at.max(now);
        let due = self.free_at + gap.unwrap_or_default();
        let wanted = if due > earliest + LONGEST_WAIT { earliest } else { due.max(earliest) };

        let is_audible = pcm.audible_span().is_some();
        let room = (wanted - earliest) + if is_audible { Duration::ZERO } else { pcm.duration() };
        let start = wanted - self.give_back(now, wanted - now, room);
        let cut = pcm.rate.samples_in(earliest.saturating_sub(start)).min(pcm.samples.len());
        let lead = Pcm::silence(pcm.rate, start.saturating_sub(earliest));
        pcm.samples.splice(..cut, lead.samples);

        self.free_at = earliest + pcm.duration();
        if is_audible {
            self.audible_until = self.free_at;
        }
        let silence = gap.filter(|_| !packet.follows_silence).unwrap_or(Duration::MAX);
        [Incoming::Silence(silence), Incoming::Audio(pcm)]
    }

    /// The time that the sender left out before `packet`; `None` for a new sender's first.
    fn gap_before(&mut self, packet: &Packet, pcm: &Pcm) -> Option<Duration> {
        let Packet { source, arrived, timestamp, .. } = *packet;
        let ticks = pcm.samples.len() * self.clock.hertz() as usize / pcm.rate.hertz() as usize;
        let end = timestamp.wrapping_add(ticks as u32);
        let (_, last_arrived, last_start, last_end) =
            self.last.replace((source, arrived, timestamp, end)).filter(|last| last.0 == source)?;
        let clock = self.clock;
        let since =
            |earlier| clock.duration_of((timestamp.wrapping_sub(earlier) as i32).max(0) as usize);
        if !packet.follows_silence {
            self.jitter.add((last_arrived + since(last_start)).abs_diff(arrived));
        }
        Some(since(last_end))
    }

    /// How much of a packet's `wait` to do without, which is at most `room`.
    fn give_back(&mut self, now: Duration, wait: Duration, room: Duration) -> Duration {
        while self.waits.pop_front_if(|(at, _)| *at + MEMORY < now).is_some() {}
        while self.waits.pop_back_if(|(_, earlier)| *earlier >= wait).is_some() {}
        self.waits.push_back((now, wait));
        let unneeded = self.waits[0].1.min(room);
        if unneeded.is_zero() || now < self.audible_until + SHORTEST_SILENCE {
            return Duration::ZERO;
        }
        self.waits.iter_mut().for_each(|(_, wait)| *wait -= unneeded);
        unneeded
    }
}

/// How far packets were from the spacing of their timestamps.
#[derive(Default)]
pub(super) struct Jitter {
    sum: Duration,
    count: u32,
    /// RFC 3550's running estimate, and its highest value.
    smoothed: Duration,
    peak: Duration,
}

impl Jitter {
    fn add(&mut self, deviation: Duration) {
        if deviation <= MOST_JITTER {
            (self.sum, self.count) = (self.sum + deviation, self.count + 1);
            self.smoothed = (self.smoothed * 15 + deviation) / 16;
            self.peak = self.peak.max(self.smoothed);
        }
    }

    pub(super) fn mean_and_peak(&self) -> (Duration, Duration) {
        (self.sum / self.count.max(1), self.peak)
    }
}
