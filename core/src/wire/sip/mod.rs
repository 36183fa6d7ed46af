//! The media of a SIP call: what is agreed in SDP, and what then travels in RTP.
//!
//! The transport holds the dialog, and with it the caller's side of the RTP. The bot's packets come
//! here as they arrived.

mod codec;
mod order;
mod packet;
mod playout;
pub mod sdp;
mod sender;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use codec::SipCodec;
pub use packet::{MOST_RTP_BYTES, codec_of, is_beside_rtp};
pub use sender::RtpSender;

use super::{Frame, Incoming, MicEncoder, Outgoing, Wire};
use crate::audio::{Pcm, SampleRate};
use crate::timeline::{PacketStats, Report};
use order::Order;
use packet::Packet;
use playout::Playout;

/// No hiccup of a network bunches so much audio, and no phone would hold it.
const LONGEST_QUEUE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Sip {
    order: Order,
    playout: Playout,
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
        self.order.add(Packet::read(now, message)?);
        Ok(self.overdue(now))
    }

    fn overdue(&mut self, now: Duration) -> Vec<Incoming> {
        self.order.take(now).iter().flat_map(|packet| self.playout.play(now, packet)).collect()
    }

    fn longest_queue(&self) -> Option<Duration> {
        Some(LONGEST_QUEUE)
    }

    fn summary(&self) -> Option<Report> {
        let (jitter, max_jitter) = self.playout.jitter.mean_and_peak();
        Some(Report::Packets(PacketStats::new(
            (self.order.received, self.order.lost),
            (jitter, max_jitter),
        )))
    }
}
