//! Opens the WebSocket to a bot.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpStream, lookup_host};
use tokio::time::{Instant, sleep, timeout};
use tokio_tungstenite::tungstenite::Error;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::StatusCode;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream, client_async_tls_with_config};

use super::limits::{MESSAGE_BYTES, UNSENT_BYTES};
use crate::transport::Address;

pub(super) type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

const RETRY_AFTER: Duration = Duration::from_millis(50);

/// Why a bot could not be reached.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct DialError {
    pub(crate) reason: String,
    pub(crate) hint: Option<&'static str>,
}

/// Connects, and until `patience` runs out waits for a bot that is not listening yet.
pub(super) async fn dial(address: &Address, patience: Duration) -> Result<Socket, DialError> {
    let stream = within(patience, address, reach(address, Instant::now() + patience)).await?;
    // A bot may open its port and only then load its models.
    within(2 * patience, address, upgrade(address, stream)).await
}

async fn within<T>(
    patience: Duration,
    address: &Address,
    step: impl Future<Output = Result<T, Error>>,
) -> Result<T, DialError> {
    let Ok(result) = timeout(patience, step).await else {
        let reason = format!("no answer within {} ms", patience.as_millis());
        return Err(DialError { reason, hint: None });
    };
    result.map_err(|error| explain(&error, address))
}

async fn reach(address: &Address, deadline: Instant) -> Result<TcpStream, Error> {
    let (host, port) = (address.url.host_str(), address.url.port_or_known_default());
    let place = format!("{}:{}", host.unwrap_or_default(), port.unwrap_or_default());
    loop {
        match connect(&place).await {
            Err(error)
                if error.kind() == io::ErrorKind::ConnectionRefused
                    && Instant::now() + 2 * RETRY_AFTER < deadline =>
            {
                sleep(RETRY_AFTER).await;
            }
            connected => return Ok(connected?),
        }
    }
}

/// Tries each address of `place`. A refusal outranks other errors: `localhost` may also name `::1`
/// on a machine with no IPv6, and a bot that is starting must still be waited for.
async fn connect(place: &str) -> io::Result<TcpStream> {
    let mut failure = io::Error::from(io::ErrorKind::AddrNotAvailable);
    for address in lookup_host(place).await? {
        match TcpStream::connect(address).await {
            Ok(stream) => return Ok(stream),
            Err(_) if failure.kind() == io::ErrorKind::ConnectionRefused => {}
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

async fn upgrade(address: &Address, stream: TcpStream) -> Result<Socket, Error> {
    stream.set_nodelay(true)?;
    let mut request = address.url.as_str().into_client_request()?;
    request.headers_mut().extend(address.headers.clone());
    let config = WebSocketConfig::default()
        // It is zeroed each time that the call wakes, so it holds one frame of audio and no more.
        .read_buffer_size(4 << 10)
        .max_write_buffer_size(UNSENT_BYTES)
        .max_message_size(Some(MESSAGE_BYTES))
        .max_frame_size(Some(MESSAGE_BYTES));
    let connector = match address.url.scheme() {
        // Reading the system's certificates takes too long for the thread that keeps time.
        "wss" => tokio::task::spawn_blocking(tls).await.map_err(io::Error::other)??,
        _ => Connector::Plain,
    };
    let (socket, _) =
        client_async_tls_with_config(request, stream, Some(config), Some(connector)).await?;
    Ok(socket)
}

/// Trusts the system's authorities, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
#[expect(
    deprecated,
    reason = "ring lacks only post-quantum key exchange, and needs no further C library"
)]
fn tls() -> io::Result<Connector> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let config = rustls::ClientConfig::builder_with_provider(
        rustls::crypto::ring::default_provider().into(),
    )
    .with_safe_default_protocol_versions()
    .map_err(io::Error::other)?
    .with_root_certificates(roots)
    .with_no_client_auth();
    Ok(Connector::Rustls(Arc::new(config)))
}

fn explain(error: &Error, address: &Address) -> DialError {
    let (reason, hint) = match error {
        Error::Http(response) => {
            let hint = match response.status() {
                StatusCode::FORBIDDEN | StatusCode::NOT_FOUND if address.url.path() == "/" => {
                    Some("a Pipecat bot listens at /ws: add that to the URL")
                }
                StatusCode::FORBIDDEN | StatusCode::UNAUTHORIZED => {
                    Some("check the URL's path, and pass any token with --header or --header-file")
                }
                _ => None,
            };
            (format!("it answered HTTP {}", response.status()), hint)
        }
        Error::Io(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
            ("nothing is listening there".into(), Some("start the bot, or check its port"))
        }
        Error::Io(error) => {
            let untrusted = matches!(
                error.get_ref().and_then(|cause| cause.downcast_ref()),
                Some(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer))
            );
            let hint = "for a private certificate authority, set SSL_CERT_FILE to its PEM file \
                        (with --daemon, for the daemon)";
            (error.to_string(), untrusted.then_some(hint))
        }
        // Its message would quote the URL, secrets and all.
        Error::Url(_) => ("the URL cannot be used".into(), None),
        other => (other.to_string(), None),
    };
    DialError { reason, hint }
}
