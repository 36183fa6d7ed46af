//! PCM: its clock, its rate, and the files that it comes from and goes to.

mod decode;
pub(crate) mod g711;
pub(crate) mod line;
mod pcm;
mod resample;
mod wav;
mod wav_header;

pub(crate) use decode::{AudioError, read, read_channel};
pub(crate) use pcm::is_audible;
pub use pcm::{Pcm, SampleRate};
pub(crate) use resample::Resampler;
pub(crate) use wav::{Side, StereoRecorder, write_wav};

#[cfg(test)]
mod tests;
