//! The one error of every engine.

/// Why an engine gave no result. Never the bot's fault.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// A model is missing or unfit. The message names the fix.
    #[error("{0}")]
    Unavailable(String),
    /// The engine failed at its work.
    #[error("{0}")]
    Failed(String),
}
