//! The caller's RTP: the microphone's frames, and keys in their place.

use std::collections::VecDeque;
use std::f64::consts::TAU;
use std::mem;
use std::time::Duration;

use audio_codec::Encoder;
use audio_codec::g722::G722Encoder;
use rtp_types::RtpPacketBuilder;

use super::codec::SipCodec;
use super::sdp::Format;
use crate::audio::g711::{encode_speech_as_a_law, encode_speech_as_mu_law};
use crate::audio::{Pcm, SampleRate};
use crate::timeline::Lateness;

const TICKS_A_FRAME: u32 = 160;
/// A key is down for 100 ms and up for 80, which is above what any exchange asks for.
const FRAMES_DOWN: u32 = 5;
const FRAMES_A_KEY: u32 = 9;
pub(super) const KEY_TIME: Duration = Lateness::FRAME.saturating_mul(FRAMES_A_KEY);
/// The keys by their event numbers in RFC 4733, and as they lie on a keypad.
const EVENTS: &str = "0123456789*#";
const KEYPAD: &str = "123456789*0#";
const ROW_HERTZ: [f64; 4] = [697.0, 770.0, 852.0, 941.0];
const COLUMN_HERTZ: [f64; 3] = [1_209.0, 1_336.0, 1_477.0];
/// -10 dBm0, as an event states it and as a tone's amplitude.
const VOLUME: u8 = 10;
const AMPLITUDE: f64 = 7_200.0;
const END_OF_EVENT: u8 = 0x80;

pub struct RtpSender {
    source: u32,
    sequence: u16,
    timestamp: u32,
    /// Whether the last frame went out.
    is_flowing: bool,
    keys: VecDeque<char>,
    /// How many frames the first of `keys` has had.
    key_frames: u32,
    g722: G722Encoder,
    last_sample: i16,
}

impl Default for RtpSender {
    fn default() -> Self {
        Self {
            source: rand::random(),
            // Far from the wrap, at which SRTP's receiver could not tell the first packet's round.
            sequence: rand::random::<u16>() / 2,
            timestamp: rand::random(),
            is_flowing: false,
            keys: VecDeque::new(),
            key_frames: 0,
            g722: G722Encoder::new(),
            last_sample: 0,
        }
    }
}

impl RtpSender {
    pub fn press(&mut self, keys: &str) {
        self.keys.extend(keys.chars().filter(|&key| EVENTS.contains(key)));
    }

    /// The packets of the microphone's next frame: none while the far end takes no `format`.
    pub fn packets(&mut self, format: Option<Format>, frame: &Pcm) -> Vec<Vec<u8>> {
        let down = self.keys.front().copied().filter(|_| self.key_frames < FRAMES_DOWN);
        let packets = match (format, down) {
            (None, _) => Vec::new(),
            (Some(Format { key_type: Some(key_type), .. }), Some(key)) => self.event(key_type, key),
            (Some(format), Some(key)) => {
                vec![self.audio(format.codec, &tones(key, self.key_frames, frame))]
            }
            (Some(format), None) => vec![self.audio(format.codec, frame)],
        };
        self.is_flowing = format.is_some();
        self.timestamp = self.timestamp.wrapping_add(TICKS_A_FRAME);
        self.key_frames = (self.key_frames + u32::from(!self.keys.is_empty())) % FRAMES_A_KEY;
        if self.key_frames == 0 {
            self.keys.pop_front();
        }
        packets
    }

    fn audio(&mut self, codec: SipCodec, frame: &Pcm) -> Vec<u8> {
        let payload = match codec {
            SipCodec::Pcmu => encode_speech_as_mu_law(&frame.samples),
            SipCodec::Pcma => encode_speech_as_a_law(&frame.samples),
            SipCodec::G722 if frame.rate == SampleRate::WIDEBAND => {
                self.g722.encode(&frame.samples)
            }
            // A sample between each two doubles the rate, with no delay that would be in a measure.
            SipCodec::G722 => {
                let with_midpoint = |&sample: &i16| {
                    [mem::replace(&mut self.last_sample, sample).midpoint(sample), sample]
                };
                let wide = Vec::from_iter(frame.samples.iter().flat_map(with_midpoint));
                self.g722.encode(&wide)
            }
        };
        self.packet(codec.payload_type(), !self.is_flowing, self.timestamp, &payload)
    }

    /// All of a key's packets have the timestamp of its start, and the last goes three times.
    fn event(&mut self, payload_type: u8, key: char) -> Vec<Vec<u8>> {
        let (is_first, is_last) = (self.key_frames == 0, self.key_frames + 1 == FRAMES_DOWN);
        let start = self.timestamp.wrapping_sub(self.key_frames * TICKS_A_FRAME);
        let [.., high, low] = ((self.key_frames + 1) * TICKS_A_FRAME).to_be_bytes();
        let number = EVENTS.find(key).unwrap_or_default() as u8;
        let payload = [number, VOLUME | if is_last { END_OF_EVENT } else { 0 }, high, low];
        let copies = if is_last { 3 } else { 1 };
        (0..copies).map(|_| self.packet(payload_type, is_first, start, &payload)).collect()
    }

    fn packet(
        &mut self,
        payload_type: u8,
        marker: bool,
        timestamp: u32,
        payload: &[u8],
    ) -> Vec<u8> {
        self.sequence = self.sequence.wrapping_add(1);
        RtpPacketBuilder::<&[u8], &[u8]>::new()
            .payload_type(payload_type)
            .marker_bit(marker)
            .sequence_number(self.sequence)
            .timestamp(timestamp)
            .ssrc(self.source)
            .payload(payload)
            .write_vec_unchecked()
    }
}

/// Frame number `place` of a key's two tones, for a far end that takes no events.
fn tones(key: char, place: u32, like: &Pcm) -> Pcm {
    let (button, length) = (KEYPAD.find(key).unwrap_or_default(), like.samples.len());
    let sample = |index: usize| {
        let time = like.rate.duration_of(place as usize * length + index).as_secs_f64();
        let waves =
            [ROW_HERTZ[button / 3], COLUMN_HERTZ[button % 3]].map(|it| (TAU * it * time).sin());
        (AMPLITUDE * (waves[0] + waves[1])) as i16
    };
    Pcm { rate: like.rate, samples: (0..length).map(sample).collect() }
}
