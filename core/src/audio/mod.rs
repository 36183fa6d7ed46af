//! PCM: its clock, its rate, and the files that it comes from and goes to.

mod decode;
pub mod g711;
pub mod line;
mod pcm;
mod resample;
mod wav;

pub use decode::{AudioError, Stream, is_named_as_audio, read, read_channel};
pub use pcm::{Pcm, SampleRate, from_le_bytes, is_audible, to_le_bytes};
pub use resample::Resampler;
pub use wav::{Side, StereoRecorder, write_wav};

#[cfg(test)]
mod tests;
