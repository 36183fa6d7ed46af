//! Moves a call's bytes on time, and stamps them at the socket. It decides nothing.

mod address;
mod dial;
pub(crate) mod limits;
mod link;
mod masking;
mod mic;

pub(crate) use address::Address;
pub use address::AddressError;
pub(crate) use dial::DialError;
pub(crate) use link::{Crossing, Link};
pub(crate) use masking::shown_url;
pub(crate) use mic::Mic;
