//! What the carriers' streams have in common: their audio, numbers and identifiers.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::audio::g711::{decode_mu_law, encode_speech_as_mu_law};
use crate::audio::{SampleRate, from_le_bytes, to_le_bytes};
use crate::wire::{Frame, MicEncoder, Numbering};

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    MuLaw,
    /// 16 bits, little-endian.
    Linear,
}

impl Encoding {
    fn encode(self, samples: &[i16]) -> Vec<u8> {
        match self {
            Self::MuLaw => encode_speech_as_mu_law(samples),
            Self::Linear => to_le_bytes(samples),
        }
    }

    /// An error completes "the audio ...".
    pub(super) fn decode(self, bytes: &[u8]) -> Result<Vec<i16>, &'static str> {
        if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WAVE") {
            return Err("has a WAV header; a carrier takes bare samples");
        }
        match self {
            Self::MuLaw => Ok(bytes.iter().copied().map(decode_mu_law).collect()),
            Self::Linear => from_le_bytes(bytes).ok_or("ends in half a 16-bit sample"),
        }
    }
}

/// Makes `media` messages, which name their stream by `key`.
pub(super) fn media(key: &str, stream: &str, encoding: Encoding, rate: SampleRate) -> MicEncoder {
    let head = format!(r#"{{"event":"media","{key}":"{stream}","media":{{"track":"inbound""#);
    let (mut chunk, mut captured) = (0_u64, 0);
    Box::new(move |samples| {
        let timestamp = rate.duration_of(captured).as_millis();
        (chunk, captured) = (chunk + 1, captured + samples.len());
        let payload = BASE64_STANDARD.encode(encoding.encode(samples));
        Frame::Text(format!(
            r#"{head},"chunk":"{chunk}","timestamp":"{timestamp}","payload":"{payload}"}}}}"#
        ))
    })
}

/// Ends each message with the field that `field` makes of its place, which counts from 0.
pub(super) fn numbering(field: fn(u64) -> Option<String>) -> Numbering {
    let mut places = 0_u64..;
    Box::new(move |message| match (places.next().and_then(field), message.strip_suffix('}')) {
        (Some(field), Some(open)) => format!("{open},{field}}}"),
        _ => message,
    })
}

pub(super) fn uuid(bits: u128) -> String {
    uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid().to_string()
}
