//! Why a line could not be set up.

use crate::audio::AudioError;

/// Why a line could not be set up.
#[derive(Debug, thiserror::Error)]
pub enum LineError {
    #[error("{0}")]
    Setting(String),
    #[error("the phone preset needs a sample rate that is a multiple of 8000 Hz, not {0} Hz")]
    PhoneRate(u32),
    #[error("the noise has no level to be set against: the caller says nothing audible")]
    SilentCaller,
    #[error("the noise holds only silence")]
    SilentNoise,
    #[error(transparent)]
    Recording(#[from] AudioError),
}
