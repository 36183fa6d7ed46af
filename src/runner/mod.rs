//! Many runs: a [`Plan`] goes in, and [`RunEvent`]s come out for reporters to read.

pub(crate) mod bench;
mod bot_process;
mod checkup;
mod event;
mod execute;
mod plan;
mod port;
mod queue;
mod reliability;
mod remote;
mod stem;
mod suite;
mod summary;

pub(crate) use checkup::Checkup;
pub(crate) use event::{RunEvent, RunId, RunResult};
pub(crate) use execute::{CallOptions, Runner, Unready, ours};
pub(crate) use plan::{Plan, ScenarioKind, Shard, Work};
pub(crate) use remote::{Remote, RemoteCall};
pub(crate) use suite::Selection;
pub(crate) use summary::{Conclusion, Gate, PassRate, Summary, Tally};
