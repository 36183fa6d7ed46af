//! `voxcheck serve`, and the client that `--daemon` is.
//!
//! The client keeps all that needs its user's rights: it reads the files, spawns the bots and
//! writes the reports. It sends the daemon a plan's scenarios once, waits for its turn, and then
//! asks for one call after another. The daemon has the models, the queue and the history.

mod access;
mod api;
mod call_files;
mod checks;
mod client;
mod config;
mod connections;
mod error;
mod error_page;
mod health;
mod history;
mod intake;
mod live_plan;
mod lock;
mod log;
mod pages;
mod plan;
mod queue;
mod routes;
mod run;
mod service;
mod sockets;
mod state;
mod stored_plans;

pub(crate) use api::{BenchFigures, EngineChoices, PlanRequest, PlanResult};
pub(crate) use checks::CheckStatus;
pub(crate) use client::{Client, ClientError};
pub(crate) use config::{Config, DEFAULT_SOCKET, Listen};
pub(crate) use error::ServeError;
pub(crate) use service::serve;
