//! Why a command could not use the daemon.

#[derive(Debug, thiserror::Error)]
pub(crate) enum ClientError {
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Unreachable(String),
    #[error("the daemon stopped before it had answered; its log says why")]
    Lost,
    #[error("the daemon has ended this plan; its log says why")]
    Ended,
    #[error("{0}")]
    Failed(String),
}

impl ClientError {
    pub(crate) fn is_usage(&self) -> bool {
        matches!(self, Self::Usage(_))
    }
}
