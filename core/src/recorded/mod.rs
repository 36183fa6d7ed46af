//! From a call that was recorded elsewhere to a timeline.
//!
//! Each side is read in windows, so that memory does not grow with the call. In each, `spectrum`
//! finds what stands out from the line's noise, `echo` what of that is the other side, and `voice`
//! what of the rest is speech. `turns` makes turns and stretches of all that was found.

mod echo;
mod finder;
mod source;
mod spectrum;
#[cfg(test)]
mod tests;
mod turns;
mod voice;

pub use finder::SpeechFinder;
pub use source::{Sides, Source, SourceError};
pub use turns::{Part, Talk};
