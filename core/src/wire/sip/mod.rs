//! The media of a SIP call: what is agreed in SDP, and what then travels in RTP.
//!
//! The transport holds the dialog, and with it the caller's side of the RTP. The bot's packets come
//! here as they arrived.

mod codec;
mod datagram;
pub mod sdp;
mod sender;
#[cfg(test)]
mod tests;

use std::time::Duration;

use audio_codec::g722::G722Decoder;

pub use codec::SipCodec;
pub use datagram::{MOST_RTP_BYTES, codec_of, is_beside_rtp};
pub use sender::RtpSender;

use super::rtp::{LONGEST_QUEUE, Packet, Receiver};
use super::{Frame, Incoming, MicEncoder, Outgoing, Wire};
use crate::audio::{Pcm, SampleRate};
use crate::timeline::Report;

pub(super) struct Sip {
    receiver: Receiver,
    g722: G722Decoder,
}

impl Default for Sip {
    /// G.722 too counts its timestamps at 8 kHz.
    fn default() -> Self {
        Self { receiver: Receiver::new(SampleRate::NARROWBAND), g722: G722Decoder::default() }
    }
}

impl Wire for Sip {
    fn opening(&self) -> Vec<Frame> {
        Vec::new()
    }

    fn on_connect(&self) -> Option<Report> {
        Some(Report::Ringing)
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder {
        Box::new(move |samples| Frame::Sound(Pcm { rate, samples: samples.to_vec() }))
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        vec![Frame::Keys(outgoing.keys().into())]
    }

    fn key_time(&self) -> Duration {
        sender::KEY_TIME
    }

    fn decode_binary(&mut self, now: Duration, message: &[u8]) -> Result<Vec<Incoming>, String> {
        self.receiver.add(Packet::read(now, message)?);
        Ok(self.overdue(now))
    }

    fn overdue(&mut self, now: Duration) -> Vec<Incoming> {
        // Another type is a key or comfort noise, and an empty packet a keep-alive.
        self.receiver.play(now, |Packet { payload_type, payload, .. }| {
            let codec = SipCodec::of_payload_type(*payload_type).filter(|_| !payload.is_empty())?;
            Some(codec.decode(payload, &mut self.g722))
        })
    }

    fn longest_queue(&self) -> Option<Duration> {
        Some(LONGEST_QUEUE)
    }

    fn summary(&self) -> Option<Report> {
        Some(self.receiver.summary())
    }
}
