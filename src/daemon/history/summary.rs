//! What a list or a trend shows of a plan that has ended.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::daemon::api::PlanResult;
use crate::report::html::TrendLatency;
use crate::report::metrics::RunDigest;
use crate::scenario::Measure;
use crate::suite::{Conclusion, Tally};

const MOST_LATENCIES: usize = 500;
const MOST_REASON_BYTES: usize = 2000;

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::daemon) struct PlanSummary {
    pub(in crate::daemon) conclusion: Conclusion,
    pub(in crate::daemon) reason: Option<String>,
    pub(in crate::daemon) total: Tally,
    /// In rising order; of very many, an even sample.
    voice_to_voice_ms: Vec<f64>,
    /// The figures that the plan's report gives.
    pub(in crate::daemon) latency: Option<TrendLatency>,
}

impl PlanSummary {
    pub(super) fn new(result: &PlanResult, runs: &[RunDigest]) -> Self {
        let mut total = Tally { not_run: result.not_run, ..Tally::default() };
        runs.iter().for_each(|run| total.count(Some(run.status)));
        let mut all =
            Vec::from_iter(runs.iter().flat_map(|it| it.values_ms(Measure::VoiceToVoice)));
        all.sort_by(f64::total_cmp);
        let latency = match &result.bench {
            Some(bench) => bench_latency(&bench.summary),
            None => TrendLatency::of(&all),
        };
        let stride = all.len().div_ceil(MOST_LATENCIES).max(1);
        let clip = |text: &str| text[..text.floor_char_boundary(MOST_REASON_BYTES)].to_owned();
        Self {
            conclusion: result.conclusion,
            reason: result.reason.as_deref().map(clip),
            total,
            voice_to_voice_ms: all.into_iter().skip(stride - 1).step_by(stride).collect(),
            latency,
        }
    }

    pub(in crate::daemon) fn runs_made(&self) -> usize {
        self.total.decided() + self.total.errors + self.total.skipped
    }
}

/// A bench counts unanswered turns and keeps tool turns apart, so its own figures are taken: those
/// of its plain turns, or of its tool turns if it has no others.
fn bench_latency(summary: &Value) -> Option<TrendLatency> {
    let figures = [summary, &summary["tool_turns"]].map(|it| &it[Measure::VoiceToVoice.name()]);
    let mut read = figures.into_iter().filter_map(|it| TrendLatency::deserialize(it).ok());
    read.find(|latency| latency.count > 0)
}
