//! What a datagram on a SIP call's audio port is, told without decoding it.

use rtp_types::RtpPacket;

use super::codec::SipCodec;

/// Half a second of audio.
pub const MOST_RTP_BYTES: usize = 4_096;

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
