//! Pipecat's runner, whose `/start` hands out a token or a session for one call.

use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use super::address::Headers;
use super::dial_error::DialError;
use super::websocket::WebSocket;
use super::{http, tcp};

const START: &str = "start";
const SOCKET: &str = "ws-client";

/// Opens the socket at `url`, or beside the `/start` that `url` is, with a token if it needs one.
pub(super) async fn open_socket(
    url: &Url,
    headers: &Headers,
    patience: Duration,
) -> Result<WebSocket, DialError> {
    let is_secure = matches!(url.scheme(), "wss" | "https");
    let (socket_scheme, start_scheme) = if is_secure { ("wss", "https") } else { ("ws", "http") };
    let request = json!({"transport": "websocket"});
    let (socket, token) = if url.scheme() == start_scheme {
        // The answer's own `wsUrl` names the address that the runner binds, and says TLS without it.
        let answer = post(url, headers, &request, patience).await?;
        (beside(url, socket_scheme, SOCKET), text(&answer, "token"))
    } else {
        let refusal = match WebSocket::dial(url, headers, patience).await {
            Err(refusal) if refusal.is_forbidden && !headers.has("Authorization") => refusal,
            dialled => return dialled,
        };
        let answer = post(&beside(url, start_scheme, START), headers, &request, patience).await;
        (url.clone(), Some(answer.ok().and_then(|it| text(&it, "token")).ok_or(refusal)?))
    };
    let mut headers = headers.clone();
    if let Some(token) = token {
        let added = headers.replace("Authorization", &format!("Bearer {token}"));
        added.map_err(|_| DialError::misbehaved("gave a token that no header can hold"))?;
    }
    WebSocket::dial(&socket, &headers, patience).await
}

/// Where an offer goes: to `url`, or to the session that it starts if it is `/start`.
pub(super) async fn place_of_offer(
    url: &Url,
    headers: &Headers,
    patience: Duration,
) -> Result<Url, DialError> {
    if url.path_segments().and_then(Iterator::last) != Some(START) {
        return Ok(url.clone());
    }
    let answer = post(url, headers, &json!({"transport": "webrtc"}), patience).await?;
    let session = text(&answer, "sessionId");
    let session = session.ok_or_else(|| DialError::misbehaved("started no session"))?;
    let mut place = beside(url, url.scheme(), "sessions");
    place.path_segments_mut().expect("it has a host").extend([&session, "api", "offer"]);
    Ok(place)
}

async fn post(
    url: &Url,
    headers: &Headers,
    body: &Value,
    patience: Duration,
) -> Result<Value, DialError> {
    http::post_json(tcp::open(url, patience).await?, url, headers, body, patience).await
}

fn text(answer: &Value, key: &str) -> Option<String> {
    answer[key].as_str().map(Into::into)
}

/// `url` with `name` for the last part of its path.
fn beside(url: &Url, scheme: &str, name: &str) -> Url {
    let mut url = url.clone();
    url.set_scheme(scheme).expect("both schemes are of the web");
    url.path_segments_mut().expect("it has a host").pop_if_empty().pop().push(name);
    url
}
