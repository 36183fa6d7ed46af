//! One RTP packet of the bot's.

use std::time::Duration;

use rtp_types::RtpPacket;

pub(in crate::wire) struct Packet {
    pub(in crate::wire) arrived: Duration,
    pub(in crate::wire) source: u32,
    pub(in crate::wire) sequence: u16,
    pub(in crate::wire) timestamp: u32,
    /// The marker bit: the sender was silent before this packet.
    pub(in crate::wire) follows_silence: bool,
    pub(in crate::wire) payload_type: u8,
    pub(in crate::wire) payload: Vec<u8>,
}

impl Packet {
    pub(in crate::wire) fn read(arrived: Duration, bytes: &[u8]) -> Result<Self, String> {
        let packet = RtpPacket::parse(bytes)
            .map_err(|error| format!("sent a packet that is not RTP ({error})"))?;
        Ok(Self {
            arrived,
            source: packet.ssrc(),
            sequence: packet.sequence_number(),
            timestamp: packet.timestamp(),
            follows_silence: packet.marker_bit(),
            payload_type: packet.payload_type(),
            payload: packet.payload().to_vec(),
        })
    }
}
