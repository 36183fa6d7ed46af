//! Turns a refusal into a page, where a person and not a program asked.

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::api::ErrorBody;
use crate::report::html;

const MOST_ERROR_BYTES: usize = 64 << 10;

pub(super) async fn for_people(request: Request, next: Next) -> Response {
    let is_for_program = is_for_program(&request);
    let response = next.run(request).await;
    let status = response.status();
    if is_for_program || status < StatusCode::BAD_REQUEST {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let body = to_bytes(body, MOST_ERROR_BYTES).await.unwrap_or_default();
    // A refusal that is not JSON is the router's, and speaks of Rust's types.
    let why = serde_json::from_slice(&body).map(|ErrorBody { error }| error);
    let why = why.unwrap_or_else(|_| "the address is incomplete or mistyped".into());
    head.headers.remove(CONTENT_LENGTH);
    head.headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
    let page = html::error_page(status.canonical_reason().unwrap_or("Error"), &why);
    Response::from_parts(head, Body::from(page))
}

fn is_for_program(request: &Request) -> bool {
    let accepted = request.headers().get(ACCEPT).and_then(|it| it.to_str().ok());
    let first_part = request.uri().path().split('/').nth(1);
    matches!(first_part, Some("v1" | "metrics" | "healthz"))
        || accepted.is_some_and(|it| it.contains("application/json"))
}
