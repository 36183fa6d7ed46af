//! Runs scenarios.

mod progress;
mod session;

pub use progress::Progress;
pub use session::Session;
