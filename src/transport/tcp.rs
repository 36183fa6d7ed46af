//! Opens a connection to a bot, with TLS or without.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::ServerName;
use tokio::net::{TcpSocket, TcpStream, lookup_host};
use tokio::time::{Instant, sleep, timeout};
use tokio_rustls::TlsConnector;
use tokio_tungstenite::MaybeTlsStream;
use url::Url;

use super::dial_error::{DialError, within};
use super::limits::BLOCKED_WRITE;
use crate::timeline::Closing;

pub(super) type Stream = MaybeTlsStream<TcpStream>;

/// How soon a port that refuses is tried again.
pub(super) const RETRY_AFTER: Duration = Duration::from_millis(50);

/// Connects to `host:port`, and until `patience` runs out waits for a bot that is not listening yet.
pub(super) async fn reach(
    place: &str,
    from: Option<IpAddr>,
    patience: Duration,
) -> Result<TcpStream, DialError> {
    let deadline = Instant::now() + patience;
    let tries = async {
        loop {
            match connect(place, from).await {
                Err(error)
                    if error.kind() == io::ErrorKind::ConnectionRefused
                        && Instant::now() + 2 * RETRY_AFTER < deadline =>
                {
                    sleep(RETRY_AFTER).await;
                }
                connected => return Ok(connected?),
            }
        }
    };
    within(patience, tries).await
}

/// Connects as `url` says.
pub(super) async fn open(url: &Url, patience: Duration) -> Result<Stream, DialError> {
    let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default());
    let stream = reach(&format!("{host}:{}", port.unwrap_or_default()), None, patience).await?;
    match url.scheme() {
        // A bot may open its port and only then load its models.
        "wss" | "https" => within(2 * patience, secure(stream, host)).await,
        _ => Ok(Stream::Plain(stream)),
    }
}

/// Tries each address of `place`. A refusal outranks other errors: `localhost` may also name `::1`
/// on a machine with no IPv6, and a bot that is starting must still be waited for.
async fn connect(place: &str, from: Option<IpAddr>) -> io::Result<TcpStream> {
    let mut failure = io::Error::from(io::ErrorKind::AddrNotAvailable);
    for address in lookup_host(place).await? {
        match connect_from(from, address).await {
            Ok(stream) => return Ok(stream),
            Err(_) if failure.kind() == io::ErrorKind::ConnectionRefused => {}
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

async fn connect_from(from: Option<IpAddr>, to: SocketAddr) -> io::Result<TcpStream> {
    let socket = if to.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    if let Some(from) = from {
        socket.bind(SocketAddr::new(from, 0))?;
    }
    socket.set_nodelay(true)?;
    socket.connect(to).await
}

pub(super) async fn secure(stream: TcpStream, host: &str) -> Result<Stream, DialError> {
    let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned());
    // Reading the system's certificates takes too long for the thread that keeps time.
    let connector = tokio::task::spawn_blocking(tls).await.map_err(DialError::ours)?;
    let connector = connector.map_err(DialError::ours)?;
    Ok(Stream::Rustls(connector.connect(name.map_err(DialError::new)?, stream).await?))
}

/// Trusts the system's authorities, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
#[expect(
    deprecated,
    reason = "ring lacks only post-quantum key exchange, and needs no further C library"
)]
fn tls() -> Result<TlsConnector, rustls::Error> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let config = rustls::ClientConfig::builder_with_provider(
        rustls::crypto::ring::default_provider().into(),
    )
    .with_safe_default_protocol_versions()?
    .with_root_certificates(roots)
    .with_no_client_auth();
    Ok(Arc::new(config).into())
}

/// Runs `write`, unless a bot that does not read holds it up for too long.
pub(super) async fn unless_blocked<T>(write: impl Future<Output = T>) -> Result<T, Closing> {
    let blocked =
        |_| Closing::Misbehaved(format!("read nothing for {} s", BLOCKED_WRITE.as_secs()));
    timeout(BLOCKED_WRITE, write).await.map_err(blocked)
}

/// How a call ends whose writer is done. A hang-up may still be on its way to the reader.
pub(super) async fn after_the_readers_word() -> Closing {
    sleep(BLOCKED_WRITE).await;
    Closing::Crashed("the socket takes no more".into())
}
