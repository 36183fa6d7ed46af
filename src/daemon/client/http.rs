//! One request to the daemon, on a connection of its own.

use std::io;
use std::path::{Path, PathBuf};

use axum::body::{Body, BodyDataStream, Bytes};
use futures_util::StreamExt;
use hyper::header::{CONTENT_TYPE, HOST};
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use serde::de::DeserializeOwned;
use tokio::net::UnixStream;

use super::error::ClientError;
use crate::daemon::api::ErrorBody;
use crate::text::printable;

const MOST_ERROR_BYTES: usize = 1 << 20;

/// The connection is driven by the runtime that this runs on, and closes when its answer is dropped.
pub(super) async fn request(
    socket: PathBuf,
    method: Method,
    route: String,
    body: Bytes,
) -> Result<JsonLines, ClientError> {
    let stream =
        UnixStream::connect(&socket).await.map_err(|error| unreachable(&socket, &error))?;
    let handshake = hyper::client::conn::http1::handshake(TokioIo::new(stream));
    let (mut sender, connection) = handshake.await.map_err(|_| ClientError::Lost)?;
    tokio::spawn(connection);
    let request = Request::builder().method(method).uri(route).header(HOST, "localhost");
    let request = request.header(CONTENT_TYPE, "application/json").body(Body::from(body));
    let request = request.map_err(|error| ClientError::Failed(error.to_string()))?;
    let answer = sender.send_request(request).await.map_err(|_| ClientError::Lost)?;
    let (status, body) = (answer.status(), Body::new(answer.into_body()));
    if status.is_success() {
        return Ok(JsonLines { body: body.into_data_stream(), unread: Vec::new(), searched: 0 });
    }
    let body = axum::body::to_bytes(body, MOST_ERROR_BYTES).await.unwrap_or_default();
    let message = serde_json::from_slice::<ErrorBody>(&body).map(|body| printable(&body.error));
    let message = message.unwrap_or_else(|_| format!("{socket:?} answered HTTP {status}"));
    Err(match status {
        StatusCode::GONE => ClientError::Ended,
        StatusCode::BAD_REQUEST => ClientError::Usage(message),
        _ => ClientError::Failed(message),
    })
}

fn unreachable(socket: &Path, error: &io::Error) -> ClientError {
    let fix = match error.kind() {
        io::ErrorKind::PermissionDenied => "join the socket's group",
        _ => "start `voxcheck serve`, or leave out --daemon and VOXCHECK_DAEMON",
    };
    ClientError::Unreachable(format!("cannot reach the daemon at {socket:?}: {error}; {fix}"))
}

/// An answer of one JSON value a line.
pub(super) struct JsonLines {
    body: BodyDataStream,
    unread: Vec<u8>,
    /// How much of `unread` is known to hold no line's end.
    searched: usize,
}

impl JsonLines {
    /// The next value, which the caller counts on. Safe to cancel.
    pub(super) async fn next<T: DeserializeOwned>(&mut self) -> Result<T, ClientError> {
        loop {
            if let Some(end) = self.unread[self.searched..].iter().position(|&it| it == b'\n') {
                let length = std::mem::take(&mut self.searched) + end + 1;
                let value = serde_json::from_slice(&self.unread[..length]);
                self.unread.drain(..length);
                return value.map_err(|error| {
                    let why = printable(&error.to_string());
                    ClientError::Failed(format!("the daemon's answer cannot be read: {why}"))
                });
            }
            self.searched = self.unread.len();
            let part = self.body.next().await.and_then(Result::ok).ok_or(ClientError::Lost)?;
            self.unread.extend_from_slice(&part);
        }
    }
}
