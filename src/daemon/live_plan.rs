//! A plan whose turn it is, as its requests and its calls share it.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicI64;

use tokio::sync::{Notify, Semaphore, SetOnce};
use tokio_util::sync::CancellationToken;

use super::api::{ApiError, PlanResult};
use super::intake::Accepted;
use super::lock::lock;

pub(super) struct LivePlan {
    pub(super) id: i64,
    pub(super) accepted: Accepted,
    /// One permit for each call that the plan may have at once.
    pub(super) slots: Semaphore,
    /// What cancels each run that has not ended, by its number.
    pub(super) runs: Mutex<HashMap<u32, CancellationToken>>,
    pub(super) run_ended: Notify,
    /// The size of the calls that the history has kept of this plan.
    pub(super) kept_bytes: AtomicI64,
    pub(super) cancel: CancellationToken,
    /// How the plan ended, once its client has said so.
    pub(super) result: Mutex<Option<PlanResult>>,
    /// Whether the history took the plan's end.
    pub(super) recorded: SetOnce<Result<(), ApiError>>,
}

impl LivePlan {
    /// Ends the plan, and returns once the history has `result`.
    pub(super) async fn end(&self, result: PlanResult) -> Result<(), ApiError> {
        *lock(&self.result) = Some(result);
        self.cancel.cancel();
        self.recorded.wait().await.clone()
    }
}
