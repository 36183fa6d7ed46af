//! What the core asks of an engine. The engines themselves are in the `voxcheck` crate.

mod answer;
mod audio;
pub mod chat;
mod error;
mod find;
mod finding;
mod judge;

pub use answer::Answer;
pub use audio::{Speech, Transcriber, VoiceDetector};
pub use chat::{Chat, Role, Sampling};
pub use error::EngineError;
pub(crate) use find::corrected;
pub use find::{Find, Sought, with_sure_finds};
pub use finding::{Finding, Part, Quote, Source};
pub use judge::{Judge, Question, Subject, Verdict};
