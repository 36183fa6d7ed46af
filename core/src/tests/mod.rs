//! Whole calls on virtual time: a caller, a scripted bot, the real ear, and `assess`.

pub mod fake_call;
mod fake_listener;
mod scripts;
mod simulations;

use crate::conversation::Message;

const AUDIO: &str = "user: {modality: audio}\njudge: {modality: audio}\n";

pub fn bot(content: &str) -> Message {
    Message::Assistant { content: content.into() }
}

pub fn caller(content: &str) -> Message {
    Message::User { content: content.into() }
}
