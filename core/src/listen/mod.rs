//! From the bot's samples to stretches of speech on a timeline.

mod builder;
mod ear;
mod vocabulary;

pub use builder::{RecordedItem, TimelineBuilder};
pub use ear::{Ear, Heard, LEAD_IN};
pub(crate) use ear::{NOTE_SPAN, is_held_note};
pub(crate) use vocabulary::sought_by;
pub use vocabulary::{Vocabulary, Watchlist};
