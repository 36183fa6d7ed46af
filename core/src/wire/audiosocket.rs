//! Asterisk's AudioSocket, from Asterisk's side. A message is a type, a 16-bit length and a payload.

use std::time::Duration;

use uuid::{Builder, Uuid};

use super::{CallIdentity, Frame, Incoming, MicEncoder, Outgoing, Parameters, Wire};
use crate::audio::{Pcm, SampleRate, from_le_bytes, to_le_bytes};

const HANG_UP: u8 = 0x00;
const CALL_ID: u8 = 0x01;
const KEY: u8 = 0x03;
const AUDIO: u8 = 0x10;
/// More than any phone's jitter buffer holds.
const LONGEST_QUEUE: Duration = Duration::from_secs(1);

pub(super) struct AudioSocket(Uuid);

impl AudioSocket {
    pub(super) fn new(call: &CallIdentity, parameters: &Parameters) -> Result<Self, String> {
        let mut id = Builder::from_random_bytes(call.id.to_be_bytes()).into_uuid();
        for (name, value) in parameters {
            let given = Uuid::parse_str(value).ok().filter(|_| name.eq_ignore_ascii_case("uuid"));
            id = given
                .ok_or("AudioSocket's one parameter is the call's `uuid`, in 32 hex digits")?;
        }
        Ok(Self(id))
    }
}

fn message(kind: u8, payload: &[u8]) -> Frame {
    Frame::Binary([&[kind][..], &(payload.len() as u16).to_be_bytes(), payload].concat())
}

impl Wire for AudioSocket {
    fn opening(&self) -> Vec<Frame> {
        vec![message(CALL_ID, self.0.as_bytes())]
    }

    fn mic_encoder(&self, _: SampleRate) -> MicEncoder {
        Box::new(|samples| message(AUDIO, &to_le_bytes(samples)))
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        outgoing.keys().bytes().map(|key| message(KEY, &[key])).collect()
    }

    fn decode_binary(&mut self, _: Duration, message: &[u8]) -> Result<Vec<Incoming>, String> {
        Ok(vec![match message {
            [HANG_UP, ..] => Incoming::HangUp,
            [AUDIO, _, _] => return Err("sent empty audio, on which Asterisk hangs up".into()),
            [AUDIO, _, _, payload @ ..] => Incoming::Audio(Pcm {
                rate: SampleRate::NARROWBAND,
                samples: from_le_bytes(payload).ok_or("sent audio that ends in half a sample")?,
            }),
            _ => {
                let kind = message.first().copied().unwrap_or_default();
                return Err(format!(
                    "sent a message of type {kind:#04x}, on which Asterisk hangs up"
                ));
            }
        }])
    }

    fn longest_queue(&self) -> Option<Duration> {
        Some(LONGEST_QUEUE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(name: &str, value: &str) -> Result<AudioSocket, String> {
        AudioSocket::new(&CallIdentity::default(), &Parameters::from([(name.into(), value.into())]))
    }

    #[test]
    fn a_call_opens_with_the_uuid_that_was_given() {
        let mut wire = open("uuid", "00010203-0405-0607-0809-0A0B0C0D0E0F").unwrap();
        let opening = [1, 0, 16].into_iter().chain(0..16).collect();
        assert_eq!(wire.opening(), [Frame::Binary(opening)]);
        assert_eq!(wire.encode(Outgoing::Keys("#")), [Frame::Binary(vec![3, 0, 1, b'#'])]);
        let mut mic = wire.mic_encoder(SampleRate::NARROWBAND);
        assert_eq!(mic(&[0x0102]), Frame::Binary(vec![0x10, 0, 2, 2, 1]));
        assert!(open("uuid", "7").is_err() && open("id", &Uuid::nil().to_string()).is_err());
    }

    #[test]
    fn only_audio_and_a_hang_up_may_come_back() {
        let decode = |bytes: &[u8]| AudioSocket(Uuid::nil()).decode_binary(Duration::ZERO, bytes);
        let pcm = Pcm { rate: SampleRate::NARROWBAND, samples: vec![0x0102] };
        assert_eq!(decode(&[0x10, 0, 2, 2, 1]), Ok(vec![Incoming::Audio(pcm)]));
        assert_eq!(decode(&[0, 0, 0]), Ok(vec![Incoming::HangUp]));
        for (bytes, words) in
            [(&[0x10, 0, 0][..], "empty"), (&[0x10, 0, 1, 9], "half"), (&[0x12, 0, 0], "0x12")]
        {
            assert!(decode(bytes).unwrap_err().contains(words));
        }
    }
}
