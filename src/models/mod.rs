//! The model store: what can be installed, how it gets here, and whether it is whole.
//!
//! The catalogue names each model's source. `pull` downloads and converts one in a work folder,
//! and the store publishes the result with a single rename.

mod archive;
mod catalogue;
mod checksum;
mod convert;
mod download;
mod error;
mod npm;
mod pull;
mod staging;
mod store;
mod streaming;
mod wheel;

pub(crate) use archive::{export, import};
pub use catalogue::Profile;
pub(crate) use catalogue::{
    ESPEAK_DATA, KOKORO, KOKORO_VOICES, Kind, Model, ONNX_RUNTIME, SILERO, catalogue,
};
pub(crate) use checksum::{sha256_hex, sha256_of_file};
#[cfg(test)]
pub(crate) use convert::random;
pub(crate) use convert::{Quantization, trial};
pub(crate) use error::ModelError;
use error::at;
pub(crate) use pull::{Pulled, pull};
pub(crate) use store::{Installed, Store, Unusable};
