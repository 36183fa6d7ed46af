//! The audio codecs of a SIP call.

use std::time::Duration;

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

/// One step of an RTP timestamp, which G.722 too counts at 8 kHz. Each codec has a byte for each.
pub(super) const TICK: Duration = Duration::from_micros(125);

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
}
