//! What to send next, and when to take the floor. A caller gives no verdict.
//!
//! No caller owns a socket, clock or model: each reads a timeline, and says what it needs next.

mod input;
mod news;
mod persona;
mod scripted;
mod simulated;

pub use input::ReadyInput;
pub use news::{ScriptNews, TurnNews};
pub use persona::{Persona, SentenceSink, TextGenerator, rehearsal};
pub use scripted::{HearingOut, ScriptedAction, ScriptedCaller};
pub use simulated::{Drafted, SimulatedAction, SimulatedCaller};
