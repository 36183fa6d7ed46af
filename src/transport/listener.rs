//! Waits for a bot that connects to its caller.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::dial_error::DialError;
use super::tcp::RETRY_AFTER;

/// Of the connections that have said nothing yet.
const MOST_WAITING: usize = 64;

/// The first connection to `url` that says anything. One that only probes the port is passed over.
pub(super) async fn accept(
    url: &Url,
    patience: Duration,
    on_listening: impl FnOnce(SocketAddr),
) -> Result<TcpStream, DialError> {
    let listener = bind(url, patience).await?;
    on_listening(listener.local_addr().map_err(DialError::ours)?);
    let mut waiting = FuturesUnordered::new();
    let first = async {
        loop {
            tokio::select! {
                accepted = listener.accept(), if waiting.len() < MOST_WAITING => {
                    waiting.push(once_it_speaks(accepted.map_err(DialError::ours)?.0));
                }
                Some(spoke) = waiting.next() => if let Some(stream) = spoke {
                    return Ok(stream);
                },
            }
        }
    };
    timeout(patience, first).await.unwrap_or_else(|_| {
        Err(DialError::new(format!("no agent connected within {} ms", patience.as_millis()))
            .with_hint("start one for each call, once voxcheck waits, or let `suite` start them"))
    })
}

/// Calls at one address take turns: each gives it up as soon as it has its bot.
async fn bind(url: &Url, patience: Duration) -> Result<TcpListener, DialError> {
    let place =
        format!("{}:{}", url.host_str().unwrap_or_default(), url.port().unwrap_or_default());
    let deadline = Instant::now() + patience;
    loop {
        match TcpListener::bind(&place).await {
            Err(error) if error.kind() == ErrorKind::AddrInUse && Instant::now() < deadline => {
                sleep(RETRY_AFTER).await;
            }
            bound => {
                return bound.map_err(|error| {
                    DialError::ours(format!("cannot listen at {place}: {error}"))
                        .with_hint("on this wire the URL is a free address of this machine's")
                });
            }
        }
    }
}

async fn once_it_speaks(stream: TcpStream) -> Option<TcpStream> {
    stream.set_nodelay(true).ok()?;
    (stream.peek(&mut [0]).await.ok()? > 0).then_some(stream)
}
