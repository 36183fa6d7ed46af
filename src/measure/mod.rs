//! From a timeline to milliseconds.

mod timing;

pub use timing::{Clock, Timing};
