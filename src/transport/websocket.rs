//! A call on a WebSocket.

use std::time::Duration;

use futures_util::stream::SplitSink;
use futures_util::{SinkExt, Stream, StreamExt};
use tokio::time::{Instant, sleep, timeout};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::http::StatusCode;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message, Utf8Bytes};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};
use url::Url;

use super::address::Headers;
use super::dial_error::{DialError, within};
use super::limits::{MESSAGE_BYTES, UNSENT_BYTES};
use super::seam::{Arrivals, Departure, Departures, Transport};
use super::tcp;
use crate::outcome::FailureKind;
use crate::timeline::Closing;
use crate::wire::Frame;

type Socket = WebSocketStream<tcp::Stream>;

/// How long a server that speaks first is given to say that it is full.
const FIRST_WORD: Duration = Duration::from_secs(1);
const RETRY_WHEN_FULL: Duration = Duration::from_millis(250);

pub(super) struct WebSocket {
    socket: Socket,
    /// What was read from it before the call's clock began.
    first: Option<Result<Message, Error>>,
}

impl WebSocket {
    pub(super) async fn dial(
        url: &Url,
        headers: &Headers,
        patience: Duration,
    ) -> Result<Self, DialError> {
        let stream = tcp::open(url, patience).await?;
        let upgraded = async { upgrade(url, headers, stream).await.map_err(|it| explain(it, url)) };
        // A bot may open its port and only then load its models.
        within(2 * patience, upgraded).await.map(|socket| Self { socket, first: None })
    }

    /// Waits for room at a server that `is_full`, as one is for a moment after each call.
    pub(super) async fn dial_until_free(
        url: &Url,
        headers: &Headers,
        patience: Duration,
        is_full: fn(&str) -> bool,
    ) -> Result<Self, DialError> {
        let deadline = Instant::now() + patience;
        loop {
            let mut dialled = Self::dial(url, headers, patience).await?;
            dialled.first = timeout(FIRST_WORD, dialled.socket.next()).await.ok().flatten();
            if !matches!(&dialled.first, Some(Ok(Message::Text(text))) if is_full(text)) {
                return Ok(dialled);
            } else if Instant::now() >= deadline {
                return Err(DialError::new("all its sessions are taken").of_kind(FailureKind::Busy));
            }
            sleep(RETRY_WHEN_FULL).await;
        }
    }
}

async fn upgrade(url: &Url, headers: &Headers, stream: tcp::Stream) -> Result<Socket, Error> {
    let mut request = url.as_str().into_client_request()?;
    request.headers_mut().extend(headers.for_http());
    let config = WebSocketConfig::default()
        // It is zeroed each time that the call wakes, so it holds one frame of audio and no more.
        .read_buffer_size(4 << 10)
        .max_write_buffer_size(UNSENT_BYTES)
        .max_message_size(Some(MESSAGE_BYTES))
        .max_frame_size(Some(MESSAGE_BYTES));
    Ok(client_async_with_config(request, stream, Some(config)).await?.0)
}

fn explain(error: Error, url: &Url) -> DialError {
    match error {
        Error::Http(response) => {
            let hint = match response.status() {
                StatusCode::FORBIDDEN | StatusCode::NOT_FOUND if url.path() == "/" => Some(
                    "add the bot's path to the URL: Pipecat's is /ws, or /ws-client on --wire protobuf",
                ),
                StatusCode::FORBIDDEN | StatusCode::UNAUTHORIZED => {
                    Some("check the URL's path, and pass any token with --header or --header-file")
                }
                _ => None,
            };
            let refusal = DialError::new(format!("it answered HTTP {}", response.status()));
            DialError { hint, is_forbidden: response.status() == StatusCode::FORBIDDEN, ..refusal }
        }
        Error::Io(error) => error.into(),
        // Its message would quote the URL, secrets and all.
        Error::Url(_) => DialError::new("the URL cannot be used"),
        other => DialError::new(other),
    }
}

impl Transport for WebSocket {
    async fn serve(self, arrivals: &Arrivals, departures: Departures) -> Option<Closing> {
        let (sink, stream) = self.socket.split();
        let stream = futures_util::stream::iter(self.first).chain(stream);
        arrivals.close(tokio::select! {
            closing = read(stream, arrivals) => closing,
            closing = write(sink, departures) => closing,
        });
        None
    }
}

async fn read(
    mut stream: impl Stream<Item = Result<Message, Error>> + Unpin + Send + 'static,
    arrivals: &Arrivals,
) -> Closing {
    loop {
        let next = stream.next().await;
        if let Err(closing) = arrivals.count() {
            return closing;
        }
        match next {
            Some(Ok(Message::Text(text))) => arrivals.frame(Frame::Text(text.as_str().into())),
            Some(Ok(Message::Binary(bytes))) => arrivals.frame(Frame::Binary(bytes.into())),
            Some(Ok(Message::Close(frame))) => {
                // Reading on sends the answer that the bot waits for.
                tokio::spawn(timeout(WebSocket::FAREWELL, async move { stream.next().await }));
                return closed_with(frame);
            }
            Some(Ok(Message::Pong(_))) => arrivals.pong(),
            Some(Ok(_)) => {}
            Some(Err(Error::Capacity(_))) => {
                return Closing::Misbehaved(format!(
                    "sent a message of over {} MiB",
                    MESSAGE_BYTES >> 20
                ));
            }
            Some(Err(Error::Utf8(_))) => {
                return Closing::Misbehaved("sent text that is not UTF-8".into());
            }
            Some(Err(Error::Protocol(fault)))
                if fault != ProtocolError::ResetWithoutClosingHandshake =>
            {
                return Closing::Misbehaved(format!("broke the WebSocket protocol ({fault})"));
            }
            Some(Err(_)) | None => return Closing::Crashed("no close frame, code 1006".into()),
        }
        // A bot that floods must not hold up the microphones.
        tokio::task::yield_now().await;
    }
}

fn closed_with(frame: Option<CloseFrame>) -> Closing {
    match frame {
        None | Some(CloseFrame { code: CloseCode::Normal | CloseCode::Away, .. }) => {
            Closing::HungUp
        }
        Some(CloseFrame { code, reason }) => {
            Closing::Crashed(format!("close code {code} {reason}").trim_end().into())
        }
    }
}

async fn write(mut sink: SplitSink<Socket, Message>, mut departures: Departures) -> Closing {
    loop {
        let message = match departures.next().await {
            Departure::Frame(Frame::Text(text)) => Message::text(text),
            Departure::Frame(Frame::Binary(bytes)) => Message::binary(bytes),
            Departure::Frame(_) => unreachable!("a wire on a WebSocket encodes its own sound"),
            Departure::Ping => Message::Ping(Default::default()),
            Departure::HangUp => Message::Close(Some(CloseFrame {
                code: CloseCode::Normal,
                reason: Utf8Bytes::default(),
            })),
        };
        let is_last = message.is_close();
        match tcp::unless_blocked(sink.send(message)).await {
            Err(closing) => return closing,
            Ok(Ok(())) if !is_last => {}
            Ok(_) => return tcp::after_the_readers_word().await,
        }
    }
}
