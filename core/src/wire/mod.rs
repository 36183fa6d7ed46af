//! Bot protocols: from messages to reports and audio, and back. Only here are their keys spelt.

mod audiosocket;
mod carriers;
mod codec;
mod json;
mod likely;
mod livekit;
mod protobuf;
pub mod realtime;
mod rtp;
mod rtvi;
pub mod sip;
#[cfg(feature = "opus")]
mod webrtc;

use audiosocket::AudioSocket;
pub use carriers::twilio::{twiml, webhook};
use carriers::{exotel::Exotel, plivo::Plivo, telnyx::Telnyx, twilio::Twilio, vonage::Vonage};
pub use codec::{
    CallIdentity, Frame, Incoming, MicEncoder, Numbering, Outgoing, Parameters, Wire, WireOptions,
};
pub use json::check_message;
pub use likely::{likely_at, speaker_of};
use rtvi::Rtvi;
pub use rtvi::metrics::measurements;

use crate::scenario::WireKind;

/// A new call's side of the protocol `kind`. An error says which parameter it cannot take.
pub fn open(
    kind: WireKind,
    options: WireOptions,
    parameters: &Parameters,
) -> Result<Box<dyn Wire>, String> {
    let parameters = parameters.clone();
    Ok(match kind {
        WireKind::Eval => Box::new(Rtvi::new(options)),
        WireKind::Twilio => Box::new(Twilio::new(options.call, parameters)),
        WireKind::Sip => Box::new(sip::Sip::default()),
        WireKind::AudioSocket => Box::new(AudioSocket::new(&options.call, &parameters)?),
        WireKind::Telnyx => Box::new(Telnyx::new(options.call, parameters)),
        WireKind::Plivo => Box::new(Plivo::new(options.call, &parameters)?),
        WireKind::Exotel => Box::new(Exotel::new(options.call, parameters)),
        WireKind::Vonage => Box::new(Vonage::new(parameters)),
        WireKind::Protobuf => Box::new(protobuf::Protobuf::default()),
        #[cfg(feature = "opus")]
        WireKind::WebRtc => Box::new(webrtc::WebRtc::new()?),
        #[cfg(not(feature = "opus"))]
        WireKind::WebRtc => return Err("this build has no Opus".into()),
        WireKind::Realtime => Box::new(realtime::Realtime::new(options)),
        WireKind::LiveKit => Box::new(livekit::LiveKit::default()),
    })
}
