//! One RTP packet of the bot's.

use std::time::Duration;

use rtp_types::RtpPacket;

use super::codec::SipCodec;

/// Half a second of audio.
pub const MOST_RTP_BYTES: usize = 4_096;

pub(super) struct Packet {
    pub(super) arrived: Duration,
    pub(super) source: u32,
    pub(super) sequence: u16,
    pub(super) timestamp: u32,
    /// The marker bit: the sender was silent before this packet.
    pub(super) follows_silence: bool,
    /// `None` for a key, comfort noise or a keep-alive.
    pub(super) codec: Option<SipCodec>,
    pub(super) payload: Vec<u8>,
}

impl Packet {
    pub(super) fn read(arrived: Duration, bytes: &[u8]) -> Result<Self, String> {
        let packet = RtpPacket::parse(bytes)
            .map_err(|error| format!("sent a packet that is not RTP ({error})"))?;
        Ok(Self {
            arrived,
            source: packet.ssrc(),
            sequence: packet.sequence_number(),
            timestamp: packet.timestamp(),
            follows_silence: packet.marker_bit(),
            codec: SipCodec::of_payload_type(packet.payload_type()),
            payload: packet.payload().to_vec(),
        })
    }
}

/// The codec of a packet of audio, told from its header alone.
pub fn codec_of(packet: &[u8]) -> Option<SipCodec> {
    SipCodec::of_payload_type(RtpPacket::parse(packet).ok()?.payload_type())
}

/// Whether a datagram is one of those that share a port with RTP: a keep-alive, RTCP, STUN or ZRTP.
pub fn is_beside_rtp(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [] | [0]
            | [0, 0, 0, 0]
            | [0x80..=0xbf, 192..=223, _, _, _, _, _, _, ..]
            | [0 | 1, _, _, _, 0x21, 0x12, 0xa4, 0x42, ..]
            | [0x10, _, _, _, b'Z', b'R', b'T', b'P', ..]
    )
}
