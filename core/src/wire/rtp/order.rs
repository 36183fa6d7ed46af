//! Puts the bot's packets in order, drops copies, and counts those that never come.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::Duration;

use super::packet::Packet;

/// How long a packet waits for one before it, on a line that has swapped packets before. On any
/// other line a wait would only add to the figures.
const PATIENCE: Duration = Duration::from_millis(60);
/// RFC 3550's bounds, beyond which the sender has begun to count anew.
const LONGEST_DROPOUT: i64 = 3_000;
const LONGEST_MISORDER: i64 = 100;
/// A copy or a straggler comes within this time of other packets.
const LONGEST_ECHO: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Order {
    /// The source, timestamp and arrival of the last packet that was not behind.
    latest: Option<(u32, u32, Duration)>,
    /// The next sequence number to play, counted on past 16 bits.
    next: i64,
    waiting: BTreeMap<i64, Packet>,
    ready: Vec<Packet>,
    /// The latest numbers that were played without.
    missed: BTreeSet<i64>,
    swaps_packets: bool,
    pub(super) received: u64,
    pub(super) lost: u64,
}

impl Order {
    pub(super) fn add(&mut self, packet: Packet) {
        let mut ahead = i64::from(packet.sequence.wrapping_sub(self.next as u16) as i16);
        if self.missed.remove(&(self.next + ahead)) && !self.counts_anew(&packet, 0) {
            (self.received, self.lost) = (self.received + 1, self.lost - 1);
            self.swaps_packets = true;
            return;
        }
        if self.counts_anew(&packet, ahead) {
            self.release(Duration::MAX);
            self.missed.clear();
            (self.next, ahead) = (packet.sequence.into(), 0);
        }
        if ahead >= 0 {
            self.latest = Some((packet.source, packet.timestamp, packet.arrived));
            self.received += u64::from(self.waiting.insert(self.next + ahead, packet).is_none());
        }
    }

    /// The packets that can be played by `now`, in order.
    pub(super) fn take(&mut self, now: Duration) -> Vec<Packet> {
        self.release(now);
        mem::take(&mut self.ready)
    }

    fn counts_anew(&self, packet: &Packet, ahead: i64) -> bool {
        let Some((source, timestamp, arrived)) = self.latest else { return true };
        let is_newer = packet.timestamp.wrapping_sub(timestamp) as i32 > 0;
        source != packet.source
            || !(-LONGEST_MISORDER..LONGEST_DROPOUT).contains(&ahead)
            || (ahead < 0 && (is_newer || packet.arrived > arrived + LONGEST_ECHO))
    }

    fn release(&mut self, now: Duration) {
        let patience = if self.swaps_packets { PATIENCE } else { Duration::ZERO };
        while let Some(first) = self.waiting.first_entry()
            && (*first.key() == self.next || first.get().arrived + patience <= now)
        {
            let (number, packet) = first.remove_entry();
            self.lost += (number - self.next) as u64;
            let oldest = number - LONGEST_MISORDER;
            self.missed.extend(self.next.max(oldest)..number);
            self.missed.retain(|&missed| missed >= oldest);
            self.next = number + 1;
            self.ready.push(packet);
        }
    }
}
