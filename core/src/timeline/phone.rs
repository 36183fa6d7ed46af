//! What only a phone call has: a refusal, and the state of its packets.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Why a call was not put through.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    Busy,
    Declined,
    Unanswered,
    Unauthorized,
    /// Any other reason, such as a number that does not exist.
    Other,
}

/// How the bot's RTP arrived.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PacketStats {
    /// How many packets came, each counted once.
    pub packets: u64,
    /// How many never came, by the gaps in their numbers.
    pub lost: u64,
    /// The lost packets' share of all that were sent, from 0 to 1.
    pub loss: f64,
    /// How far the spacing of packets was from that of their timestamps, on average.
    pub jitter_ms: f64,
    /// The highest value of RFC 3550's running estimate of that.
    pub max_jitter_ms: f64,
}

impl PacketStats {
    pub(crate) fn new(
        (packets, lost): (u64, u64),
        (jitter, max_jitter): (Duration, Duration),
    ) -> Self {
        let millis = |time: Duration| (time.as_secs_f64() * 1e5).round() / 100.0;
        let loss = (lost as f64 / (packets + lost).max(1) as f64 * 1e4).round() / 1e4;
        let (jitter_ms, max_jitter_ms) = (millis(jitter), millis(max_jitter));
        Self { packets, lost, loss, jitter_ms, max_jitter_ms }
    }
}
