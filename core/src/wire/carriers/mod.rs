//! The carriers' media streams, from the carrier's side: JSON and audio on a WebSocket.

pub(super) mod exotel;
mod message;
pub(super) mod plivo;
mod stream;
pub(super) mod telnyx;
#[cfg(test)]
mod tests;
pub(super) mod twilio;
pub(super) mod vonage;
