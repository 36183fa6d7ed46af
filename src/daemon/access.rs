//! Who may read over TCP.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::api::ApiError;
use super::error::{ServeError, setting};
use crate::text;

const SHORTEST_TOKEN: usize = 16;
const MOST_FILE_BYTES: u64 = 4096;

#[derive(Clone, Copy)]
pub(super) enum Access {
    /// Anyone on this machine.
    Loopback,
    /// Whoever has the token with this hash. Hashes are compared, so that timing tells nothing.
    Token([u8; 32]),
}

impl Access {
    pub(super) fn new(address: SocketAddr, token_file: Option<&Path>) -> Result<Self, ServeError> {
        let Some(file) = token_file else {
            return address.ip().is_loopback().then_some(Self::Loopback).ok_or_else(|| {
                setting(format!(
                    "{address} is not loopback, so it needs a token; pass --token-file"
                ))
            });
        };
        let token = text::read_file(file, MOST_FILE_BYTES)
            .map_err(|error| setting(format!("cannot read the token file {file:?}: {error}")))?;
        let token = token.trim();
        if token.len() < SHORTEST_TOKEN || !token.bytes().all(|c| c.is_ascii_graphic()) {
            return Err(setting(format!(
                "{file:?} must hold one word of {SHORTEST_TOKEN} or more ASCII characters; \
                 `openssl rand -hex 24` makes one"
            )));
        }
        Ok(Self::Token(Sha256::digest(token).into()))
    }
}

pub(super) async fn guard(State(access): State<Access>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    match access {
        // A web page could otherwise point a name of its own at this port, and read the history.
        Access::Loopback if !is_addressed_locally(headers) => {
            let why = "without a token, the daemon answers only to localhost or an IP address";
            ApiError(StatusCode::FORBIDDEN, why.into()).into_response()
        }
        Access::Token(hash) if offered(headers).is_none_or(|it| Sha256::digest(it)[..] != hash) => {
            let why = "send the token as a bearer token, or as the password with any user name";
            let challenge = [(WWW_AUTHENTICATE, "Basic realm=\"voxcheck\"")];
            (challenge, ApiError(StatusCode::UNAUTHORIZED, why.into())).into_response()
        }
        _ => next.run(request).await,
    }
}

fn is_addressed_locally(headers: &HeaderMap) -> bool {
    let named = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    named.is_some_and(|named| {
        let host = named.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok()
    })
}

fn offered(headers: &HeaderMap) -> Option<String> {
    let (scheme, value) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(value.trim().into()),
        "basic" => {
            let pair = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
            Some(pair.split_once(':')?.1.into())
        }
        _ => None,
    }
}
