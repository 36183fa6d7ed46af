//! Calls that another process places. The plan's order, its bots and its reports stay in this one.

use std::path::PathBuf;

use futures_util::future::LocalBoxFuture;
use tokio_util::sync::CancellationToken;

use super::{RunId, RunResult};
use crate::outcome::Outcome;
use crate::scenario::Scenario;
use crate::session::Progress;

pub(crate) struct RemoteCall<'a> {
    /// The run's place in the plan.
    pub(crate) run: usize,
    pub(crate) id: &'a RunId,
    /// A reference into the plan, by which a client finds the scenario's number.
    pub(crate) scenario: &'a Scenario,
    pub(crate) url: &'a str,
    /// Where the call's files go, if they are wanted.
    pub(crate) call_dir: Option<PathBuf>,
    pub(crate) cancel: &'a CancellationToken,
    pub(crate) report: &'a dyn Fn(&Progress),
}

pub(crate) trait Remote: Send + Sync {
    /// An error says why no outcome came back.
    fn call<'a>(&'a self, call: RemoteCall<'a>) -> LocalBoxFuture<'a, Result<Outcome, String>>;

    /// Passes on what only this process knows of a run, such as that its bot never started.
    fn amend<'a>(
        &'a self,
        run: usize,
        id: &'a RunId,
        result: &'a RunResult,
    ) -> LocalBoxFuture<'a, ()>;
}
