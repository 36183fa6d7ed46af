//! Run folders: written, and read back.

pub(crate) mod bench;
pub(crate) mod call_folder;
mod call_writer;
mod conversation;
mod upgrade;
pub(crate) mod whole_file;

pub use call_folder::StoreError;
pub(crate) use call_writer::{CallWriter, Recording};
pub(crate) use conversation::read_conversation;
