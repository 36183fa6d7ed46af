//! Pipecat's SmallWebRTC: Opus in RTP, and RTVI's JSON on the data channel.
//!
//! The transport holds the connection. A binary frame is one Opus packet on its way to the bot, and
//! one RTP packet on its way from there.

use std::sync::Mutex;
use std::time::Duration;

use opus::{Application, Bitrate, Channels, Decoder, Encoder};
use serde_json::Value;

use super::rtp::{LONGEST_QUEUE, Packet, Receiver};
use super::rtvi::{Client, LABEL};
use super::{Frame, Incoming, MicEncoder, Outgoing, Wire};
use crate::audio::{Pcm, SampleRate};
use crate::timeline::Report;

/// As a browser's microphone has.
const BITS_A_SECOND: i32 = 32_000;
/// Of 10. Encoding runs on the thread that keeps every call's time.
const COMPLEXITY: i32 = 2;
const MOST_PACKET_BYTES: usize = 1_275;
const LONGEST_PACKET: Duration = Duration::from_millis(120);
const HEARD_AT: SampleRate = SampleRate::SUPER_WIDEBAND;

pub(super) struct WebRtc {
    client: Client,
    receiver: Receiver,
    /// Never locked: a decoder may move between threads, but not be shared.
    decoder: Mutex<Decoder>,
}

impl WebRtc {
    pub(super) fn new() -> Result<Self, String> {
        let decoder =
            Decoder::new(HEARD_AT.hertz(), Channels::Mono).map_err(|it| it.to_string())?;
        let receiver = Receiver::new(SampleRate::FULLBAND);
        Ok(Self { client: Client::default(), receiver, decoder: decoder.into() })
    }
}

impl Wire for WebRtc {
    fn opening(&self) -> Vec<Frame> {
        vec![Frame::Text(Client::ready())]
    }

    fn on_connect(&self) -> Option<Report> {
        None
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder {
        let mut encoder = encoder(rate).expect("Opus takes the wire's rate and these settings");
        Box::new(move |samples| {
            Frame::Binary(encoder.encode_vec(samples, MOST_PACKET_BYTES).expect("a frame is 20 ms"))
        })
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        self.client.encode(outgoing).into_iter().map(Frame::Text).collect()
    }

    fn decode(&mut self, _: Duration, message: &str) -> Result<Vec<Incoming>, String> {
        if message.contains(LABEL) {
            return Ok(vec![self.client.decode(message)?]);
        }
        // A bot may send its own client any JSON at all.
        let other: Value = serde_json::from_str(message)
            .map_err(|error| format!("sent a message that is not JSON ({error})"))?;
        let has_left = other["type"] == "signalling" && other["message"]["type"] == "peerLeft";
        Ok(vec![if has_left { Incoming::HangUp } else { Report::Other("message".into()).into() }])
    }

    fn decode_binary(&mut self, now: Duration, message: &[u8]) -> Result<Vec<Incoming>, String> {
        // aiortc marks every packet, so the mark tells of no silence.
        let packet = Packet { follows_silence: false, ..Packet::read(now, message)? };
        if !packet.payload.is_empty() && opus::packet::parse(&packet.payload).is_err() {
            return Err("sent audio that is not Opus".into());
        }
        self.receiver.add(packet);
        Ok(self.overdue(now))
    }

    fn overdue(&mut self, now: Duration) -> Vec<Incoming> {
        let decoder = self.decoder.get_mut().expect("it is never locked");
        self.receiver.play(now, |packet| {
            let payload = Some(&packet.payload).filter(|payload| !payload.is_empty())?;
            let mut pcm = Pcm::silence(HEARD_AT, LONGEST_PACKET);
            let length = decoder.decode(payload, &mut pcm.samples, false).ok()?;
            pcm.samples.truncate(length);
            Some(pcm)
        })
    }

    fn interruption_empties_speaker(&self) -> bool {
        false
    }

    fn longest_queue(&self) -> Option<Duration> {
        Some(LONGEST_QUEUE)
    }

    fn summary(&self) -> Option<Report> {
        Some(self.receiver.summary())
    }
}

fn encoder(rate: SampleRate) -> opus::Result<Encoder> {
    let mut encoder = Encoder::new(rate.hertz(), Channels::Mono, Application::Voip)?;
    encoder.set_bitrate(Bitrate::Bits(BITS_A_SECOND))?;
    encoder.set_complexity(COMPLEXITY)?;
    Ok(encoder)
}
