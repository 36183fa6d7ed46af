//! The bots that a suite starts, one for each run.

mod command;
mod port;
mod process;

pub(super) use command::{BotCommand, Template};
pub(super) use port::{Port, spawned_url};
pub(super) use process::{BotProcess, SpawnError, tail};
