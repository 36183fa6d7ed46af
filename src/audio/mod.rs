//! PCM, and pure functions on it.

mod pcm;

pub(crate) use pcm::is_audible;
pub use pcm::{Pcm, SampleRate};
