//! One HTTP request to a bot, on a connection of its own.

use std::time::Duration;

use axum::body::{Body, Bytes, to_bytes};
use hyper::header::{CONTENT_TYPE, HOST};
use hyper::http::request::Builder;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use url::{Position, Url};

use super::address::Headers;
use super::dial_error::{DialError, within};
use super::tcp;
use crate::outcome::FailureKind;

/// Far more than any answer to an offer.
const MOST_JSON_BYTES: usize = 256 << 10;

pub(super) fn request(method: Method, url: &Url) -> Builder {
    Request::builder()
        .method(method)
        .uri(&url[Position::BeforePath..])
        .header(HOST, &url[Position::BeforeHost..Position::AfterPort])
}

/// Sends `request` with `headers` and `body`, and reads an answer of up to `most_bytes`.
pub(super) async fn exchange(
    stream: tcp::Stream,
    request: Builder,
    headers: &Headers,
    body: String,
    most_bytes: usize,
) -> Result<Response<Bytes>, DialError> {
    let request = request.body(Body::from(body));
    let mut request = request.map_err(|_| DialError::new("the URL cannot be used"))?;
    request.headers_mut().extend(headers.for_http());
    let broken = |error: hyper::Error| match error.is_parse() {
        true => DialError::misbehaved("answered with something other than HTTP"),
        false => DialError::new(format!("it gave no answer ({error})")),
    };
    let handshake = hyper::client::conn::http1::handshake(TokioIo::new(stream));
    let (mut sender, connection) = handshake.await.map_err(broken)?;
    tokio::spawn(connection);
    let (head, body) = sender.send_request(request).await.map_err(broken)?.into_parts();
    // The page of an error may have any length, and is not read.
    let body = if head.status.is_success() { Body::new(body) } else { Body::empty() };
    let body = to_bytes(body, most_bytes).await.map_err(|_| {
        let limit = most_bytes >> 10;
        DialError::misbehaved(format!("sent an answer that is cut short, or over {limit} KiB"))
    })?;
    Ok(Response::from_parts(head, body))
}

pub(super) async fn post_json(
    stream: tcp::Stream,
    url: &Url,
    headers: &Headers,
    body: &Value,
    patience: Duration,
) -> Result<Value, DialError> {
    let request = request(Method::POST, url).header(CONTENT_TYPE, "application/json");
    let answer = exchange(stream, request, headers, body.to_string(), MOST_JSON_BYTES);
    // A bot may open its port and only then load its models.
    let answer = within(2 * patience, answer).await?;
    let refusal = DialError::new(format!("it answered HTTP {}", answer.status()));
    match answer.status() {
        status if status.is_success() => serde_json::from_slice(answer.body())
            .map_err(|_| DialError::misbehaved("answered with something other than JSON")),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(refusal
            .of_kind(FailureKind::Unauthorized)
            .with_hint("pass the bot's token with --header or --header-file")),
        _ => Err(refusal),
    }
}
