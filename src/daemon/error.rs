//! Why the daemon did not start.

#[derive(Debug, thiserror::Error)]
pub(crate) enum ServeError {
    /// A flag or a setting is wrong, so starting again will not help.
    #[error("{0}")]
    Setting(String),
    #[error("{0}")]
    Failed(String),
}

pub(super) fn setting(message: impl Into<String>) -> ServeError {
    ServeError::Setting(message.into())
}

pub(super) fn failed(error: std::io::Error) -> ServeError {
    ServeError::Failed(format!("the daemon cannot start: {error}"))
}
