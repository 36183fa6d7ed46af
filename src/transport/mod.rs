//! Moves a call's bytes on time, and stamps them at the socket. It decides nothing.

mod address;
mod dial;
pub(crate) mod limits;
mod link;
mod mic;

pub use address::AddressError;
pub(crate) use address::{Address, shown_url};
pub(crate) use dial::DialError;
pub(crate) use link::{Crossing, Link};
pub(crate) use mic::Mic;
