//! Why a bot could not be reached.

use std::fmt::Display;
use std::io;
use std::time::Duration;

use tokio::time::timeout;

use crate::outcome::FailureKind;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct DialError {
    pub(crate) kind: FailureKind,
    pub(crate) reason: String,
    pub(crate) hint: Option<&'static str>,
    /// Whether the bot answered that it wants a token, or has no such path.
    pub(super) is_forbidden: bool,
}

impl DialError {
    pub(super) fn new(reason: impl Display) -> Self {
        let (kind, reason) = (FailureKind::ConnectFailed, reason.to_string());
        Self { kind, reason, hint: None, is_forbidden: false }
    }

    /// `how` follows "the bot".
    pub(super) fn misbehaved(how: impl Display) -> Self {
        Self::new(format!("the bot {how}")).of_kind(FailureKind::ProtocolError)
    }

    /// A fault of this machine's, which says nothing of the bot.
    pub(crate) fn ours(reason: impl Display) -> Self {
        Self::new(reason).of_kind(FailureKind::Error)
    }

    pub(super) fn of_kind(self, kind: FailureKind) -> Self {
        Self { kind, ..self }
    }

    pub(super) fn with_hint(self, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub(super) fn silence(patience: Duration) -> Self {
        Self::new(format!("no answer within {} ms", patience.as_millis()))
    }
}

impl From<io::Error> for DialError {
    fn from(error: io::Error) -> Self {
        match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            _ if error.kind() == io::ErrorKind::ConnectionRefused => {
                Self::new("nothing is listening there")
                    .with_hint("start the bot, or check its port")
            }
            Some(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer)) => {
                Self::new(&error).with_hint(
                    "for a private certificate authority, set SSL_CERT_FILE to its PEM file \
                     (with --daemon, for the daemon)",
                )
            }
            _ => Self::new(&error),
        }
    }
}

pub(super) async fn within<T>(
    patience: Duration,
    step: impl Future<Output = Result<T, DialError>>,
) -> Result<T, DialError> {
    timeout(patience, step).await.unwrap_or_else(|_| Err(DialError::silence(patience)))
}
