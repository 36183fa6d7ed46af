//! Holds a call as a simulated caller, and scores it.
//!
//! The [`Caller`] decides when to speak and when the call is over; it owns no socket, clock or
//! model. The [`Persona`] decides what to say. After the call, `judged` and `measured` give the
//! metrics, and `score` makes an outcome of them.

mod caller;
mod flaw;
mod freeze;
mod judged;
mod line;
mod measured;
mod persona;
mod prompt;
mod score;
#[cfg(test)]
mod tests;

pub(crate) use caller::{Caller, Drafted, Step};
pub(crate) use freeze::freeze;
pub(crate) use judged::{Panel, Remembered};
pub(crate) use persona::{Persona, Voice};
pub(crate) use score::{judge_conversation, score_call};
