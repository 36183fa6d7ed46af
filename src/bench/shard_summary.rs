//! What one shard's summary adds to a whole benchmark, beside its calls.

use serde::Deserialize;

use super::{Limit, Measurements};
use crate::measure::Clock;
use crate::outcome::{EngineNames, Failure, FailureKind};
use crate::store::bench::{CallFigures, Settings};

#[derive(Deserialize)]
pub(crate) struct ShardSummary {
    pub(crate) bot: String,
    pub(crate) scenario: String,
    pub(crate) calls: usize,
    pub(crate) settings: Settings,
    failures: Vec<FailureCount>,
    limits: Vec<SavedLimit>,
    clock: Clocks,
    engines: EngineNames,
}

#[derive(Deserialize)]
struct FailureCount {
    kind: FailureKind,
    calls: usize,
    reason: String,
}

#[derive(Deserialize)]
struct SavedLimit {
    measure: String,
    statistic: String,
    max: f64,
}

#[derive(Deserialize)]
struct Clocks {
    #[serde(flatten)]
    worst: Clock,
    untrusted_calls: usize,
}

impl ShardSummary {
    pub(crate) fn limits(&self) -> impl Iterator<Item = Limit> {
        let read =
            |it: &SavedLimit| format!("{}.{}={}", it.measure, it.statistic, it.max).parse().ok();
        self.limits.iter().filter_map(read)
    }
}

impl Measurements {
    pub(crate) fn add_shard(&mut self, shard: &ShardSummary, calls: Vec<CallFigures>) {
        for FailureCount { kind, calls, reason } in &shard.failures {
            let first = || (0, Failure::new(*kind, Failure::HARNESS, reason));
            self.failures.entry(*kind).or_insert_with(first).0 += calls;
        }
        self.add_clock(&shard.clock.worst, shard.clock.untrusted_calls);
        self.engines.clone_from(&shard.engines);
        self.has_connected |= !calls.is_empty();
        self.calls.extend(calls);
    }
}
