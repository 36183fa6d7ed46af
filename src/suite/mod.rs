//! Many runs: a [`Plan`] goes in, and [`RunEvent`]s come out for reporters to read.

mod attempt;
mod call_options;
mod event;
mod file_names;
mod manifest;
mod plan;
mod queue;
mod recordings;
mod reliability;
mod remote;
mod run_id;
mod runner;
mod selection;
mod shard;
mod spawn;
mod summary;

pub(crate) use call_options::{CallOptions, PreflightError};
pub(crate) use event::{RunEvent, RunResult};
pub(crate) use plan::{Plan, Work};
pub(crate) use recordings::Recordings;
pub(crate) use remote::{Remote, RemoteCall};
pub(crate) use run_id::{RunId, ScenarioKind};
pub(crate) use runner::Runner;
pub(crate) use selection::Selection;
pub(crate) use shard::Shard;
pub(crate) use summary::{Conclusion, Gate, PassRate, Summary, Tally};
