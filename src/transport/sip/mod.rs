//! A call over SIP: its dialog on one socket, and its RTP on another.

mod call;
mod channel;
mod media;
mod ports;
mod settings;
mod signalling;
mod uri;

pub(super) use call::SipCall;
pub(super) use settings::check_settings;
pub(crate) use uri::SipUri;
