//! From the bot's samples to stretches of speech on a timeline.

mod builder;
mod ear;

pub use builder::{RecordedItem, TimelineBuilder};
pub use ear::{Ear, Heard, LEAD_IN};
