//! The bot's RTP, whichever call carries it: from packets as they arrive to audio as it plays.

mod order;
mod packet;
mod playout;

use std::time::Duration;

pub(super) use packet::Packet;

use super::Incoming;
use crate::audio::{Pcm, SampleRate};
use crate::timeline::{PacketStats, Report};
use order::Order;
use playout::Playout;

/// No hiccup of a network bunches so much audio, and no phone or browser would hold it.
pub(super) const LONGEST_QUEUE: Duration = Duration::from_secs(3);

pub(super) struct Receiver {
    order: Order,
    playout: Playout,
}

impl Receiver {
    /// `clock` is the rate at which timestamps count.
    pub(super) fn new(clock: SampleRate) -> Self {
        Self { order: Order::default(), playout: Playout::new(clock) }
    }

    pub(super) fn add(&mut self, packet: Packet) {
        self.order.add(packet);
    }

    /// Plays the packets that are due by `now`. `decode` gives nothing for one that is not audio.
    pub(super) fn play(
        &mut self,
        now: Duration,
        mut decode: impl FnMut(&Packet) -> Option<Pcm>,
    ) -> Vec<Incoming> {
        let due = self.order.take(now);
        let played = due.iter().filter_map(|it| Some(self.playout.play(now, it, decode(it)?)));
        played.flatten().collect()
    }

    pub(super) fn summary(&self) -> Report {
        let counts = (self.order.received, self.order.lost);
        Report::Packets(PacketStats::new(counts, self.playout.jitter.mean_and_peak()))
    }
}
