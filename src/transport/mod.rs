//! Moves a call's bytes on time, and stamps them at the socket. It decides nothing.

mod address;
mod alarm;
mod audiosocket;
mod dial_error;
pub(crate) mod limits;
mod link;
mod masking;
mod mic;
mod phone_options;
mod seam;
mod sip;
mod tcp;
pub(crate) mod webhook;
mod websocket;

pub(crate) use address::Address;
pub use address::AddressError;
pub(crate) use dial_error::DialError;
pub(crate) use link::Link;
pub(crate) use masking::shown_url;
pub(crate) use mic::Mic;
pub use phone_options::PhoneOptions;
pub(crate) use seam::Crossing;
