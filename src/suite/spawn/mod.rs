//! The bots that a suite starts, one for each run.

mod command;
mod log;
mod owner;
mod port;
mod process;

pub(super) use command::{BotCommand, Template};
pub(super) use log::BotLog;
pub(super) use owner::{PortOwner, group_holds_port, stop_and_find_owner};
pub(super) use port::Port;
pub(super) use process::{BotProcess, SpawnError};
