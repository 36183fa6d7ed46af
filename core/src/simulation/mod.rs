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

pub use caller::{Caller, Drafted, Saying, Step};
pub use freeze::freeze;
pub use judged::{Panel, Remembered};
pub use persona::{Author, Persona, Voice};
pub use score::{judge_conversation, score_call};
