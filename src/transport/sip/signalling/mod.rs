//! The calling side of one SIP dialog. It has no socket or clock: messages and the time go in, and
//! actions come out.

mod dialog;
mod digest;
mod message;
mod refusal;
mod request;
#[cfg(test)]
mod tests;

pub(super) use dialog::{Action, Dialog, LONGEST_FAREWELL};
pub(super) use digest::Account;
pub(super) use message::{MOST_BYTES, after_the_user, body_length, oversized};
pub(super) use request::{Caller, Hop};
