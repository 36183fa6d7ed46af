//! What to send next, and when to take the floor. A caller gives no verdict.
//!
//! No caller owns a socket, clock or model: each reads a timeline, and says what it needs next.

mod input;
mod news;
mod persona;
mod quirks;
mod scripted;
mod simulated;

pub use input::ReadyInput;
pub use news::{ScriptNews, TurnNews};
pub use persona::{Persona, SentenceSink, TextGenerator, UNFIT, rehearsal};
pub use quirks::{HESITATION, HESITATION_MARK, Quirks, halves, quirk_phrases};
pub use scripted::{HearingOut, ScriptedAction, ScriptedCaller};
pub use simulated::{Drafted, SimulatedAction, SimulatedCaller};
