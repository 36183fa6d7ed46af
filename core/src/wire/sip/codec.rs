//! The audio codecs of a SIP call.

use audio_codec::Decoder;
use audio_codec::g722::G722Decoder;
use audio_codec::pcma::PcmaDecoder;

use crate::audio::g711::decode_mu_law;
use crate::audio::{Pcm, SampleRate};
use crate::named_enum::named_enum;

named_enum! {
    /// An audio codec of a SIP call.
    #[non_exhaustive]
    SipCodec {
        /// G.711 mu-law.
        Pcmu = "pcmu",
        /// G.711 A-law.
        Pcma = "pcma",
        /// G.722, which is wideband.
        G722 = "g722",
    }
}

impl SipCodec {
    pub(super) fn payload_type(self) -> u8 {
        match self {
            Self::Pcmu => 0,
            Self::Pcma => 8,
            Self::G722 => 9,
        }
    }

    pub(super) fn of_payload_type(number: u8) -> Option<Self> {
        Self::ALL.iter().copied().find(|codec| codec.payload_type() == number)
    }

    pub(super) fn decode(self, payload: &[u8], g722: &mut G722Decoder) -> Pcm {
        let (rate, samples) = match self {
            Self::Pcmu => {
                (SampleRate::NARROWBAND, payload.iter().copied().map(decode_mu_law).collect())
            }
            Self::Pcma => (SampleRate::NARROWBAND, PcmaDecoder::new().decode(payload)),
            Self::G722 => (SampleRate::WIDEBAND, g722.decode_frame(payload)),
        };
        Pcm { rate, samples }
    }
}
