//! Runs a plan: starts each run in its turn, and tells all that happens as events.

use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio_util::sync::CancellationToken;

use super::attempt::Attempt;
use super::plan::Run;
use super::queue::Queue;
use super::{CallOptions, Gate, Plan, RunEvent, RunId, RunResult, Summary, Work};
use crate::outcome::{FailureKind, Status};
use crate::store::call_folder::TIMELINE;

/// How often a call is made again because its simulated caller was at fault.
const MOST_RETRIES: u32 = 2;

/// Runs one plan.
pub(crate) struct Runner {
    pub(crate) options: CallOptions,
    pub(crate) gate: Gate,
    /// Where each call gets a folder, if calls are saved.
    pub(crate) calls_dir: Option<PathBuf>,
    /// Where spawned bots' output goes.
    pub(crate) logs_dir: PathBuf,
    /// Unbounded, so that no reporter can hold up a call.
    pub(crate) events: Sender<RunEvent>,
    /// Ends the calls in progress, and starts no more.
    pub(crate) cancel: CancellationToken,
}

impl Runner {
    /// Returns when every run has ended and every spawned bot is gone.
    pub(crate) async fn run(self, plan: Plan) -> Summary {
        let Plan { runs, concurrency, ramp, is_incomplete, .. } = plan;
        let began = Instant::now();
        let ids = runs.iter().map(|run| run.id.clone()).collect();
        self.emit(RunEvent::Planned { runs: ids, concurrency });

        let mut statuses = vec![None; runs.len()];
        let mut queue = Queue::new(runs.iter().map(|run| run.group).collect(), concurrency);
        let mut running = FuturesUnordered::new();
        loop {
            while !self.cancel.is_cancelled()
                && let Some(index) = queue.start()
            {
                let share =
                    if index < concurrency { index as f64 / concurrency as f64 } else { 0.0 };
                let delay = ramp.mul_f64(share);
                running.push(self.run_one(index, &runs[index], delay));
            }
            let Some((index, status)) = running.next().await else { break };
            statuses[index] = Some(status);
            queue.finish(index);
        }

        let interrupted = is_incomplete || self.cancel.is_cancelled();
        let summary = Summary::new(&runs, &statuses, self.gate, interrupted, began.elapsed());
        self.emit(RunEvent::Ended(summary.clone()));
        summary
    }

    fn emit(&self, event: RunEvent) {
        // Nobody listening is no reason to stop.
        let _ = self.events.send(event);
    }

    async fn run_one(&self, index: usize, run: &Run, delay: Duration) -> (usize, Status) {
        if !delay.is_zero() {
            self.cancel.run_until_cancelled(tokio::time::sleep(delay)).await;
        }
        self.emit(RunEvent::Started { run: index });
        let (started_at, began) = (jiff::Timestamp::now(), Instant::now());
        let call_dir = self.calls_dir.as_ref().map(|dir| dir.join(&run.id.file_name));
        let ids = Vec::from_iter((0..=MOST_RETRIES).map(|retry| RunId { retry, ..run.id.clone() }));
        let mut invalid = Vec::new();
        let (attempt, outcome) = loop {
            let (id, cancel) = (&ids[invalid.len()], self.cancel.child_token());
            let mut attempt =
                Attempt::new(index, id, &self.options, &self.events, call_dir.as_deref(), cancel);
            let outcome = attempt.perform(&run.work, &self.logs_dir).await;
            let fault = outcome.failures.iter().find(|it| it.kind == FailureKind::InvalidCaller);
            let may_retry = id.retry < MOST_RETRIES
                && matches!(run.work, Work::Call { .. } | Work::Spawn { .. })
                && !self.cancel.is_cancelled();
            match fault.filter(|_| may_retry && outcome.status() == Status::Error) {
                Some(fault) => invalid.push(fault.reason.clone()),
                None => break (attempt, outcome),
            }
            attempt.stop_bot().await;
        };
        let is_news_to_remote =
            matches!(run.work, Work::Spawn { .. }) && !outcome.failures.is_empty();
        let status = outcome.status();
        let result = RunResult {
            started_at,
            duration_ms: began.elapsed().as_millis() as u64,
            call_dir: call_dir.clone().filter(|dir| dir.join(TIMELINE).is_file()),
            bot_log_tail: attempt.log_tail(&outcome).await,
            invalid,
            bot_log: attempt.log_path(),
            outcome,
        };
        if let Some(remote) = self.options.remote.as_ref().filter(|_| is_news_to_remote) {
            remote.amend(index, &run.id, &result).await;
        }
        // The result goes out first, since a bot may take seconds to stop.
        self.emit(RunEvent::Finished { run: index, result: Box::new(result) });
        attempt.stop_bot().await;
        (index, status)
    }
}
