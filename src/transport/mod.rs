//! Moves a call's bytes on time, and stamps them at the socket. It decides nothing.

mod address;
mod alarm;
mod dial_error;
mod framed;
mod http;
pub(crate) mod limits;
mod link;
mod listener;
mod masking;
mod mic;
mod phone_options;
mod runner;
mod seam;
mod sip;
mod tcp;
mod udp;
mod webhook;
mod webrtc;
mod websocket;

pub(crate) use address::Address;
pub use address::AddressError;
pub(crate) use dial_error::DialError;
pub(crate) use link::{Dialling, Link};
pub(crate) use masking::shown_url;
pub(crate) use mic::Mic;
pub use phone_options::PhoneOptions;
pub(crate) use seam::Crossing;
pub(crate) use webhook::find_stream;
