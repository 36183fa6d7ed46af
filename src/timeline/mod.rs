//! What happened on a call, as plain data.

mod conversation;

pub use conversation::Message;
