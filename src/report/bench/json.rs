//! A benchmark's summary object. A figure that fell on an unanswered turn is null.

use serde_json::{Value, json};

use super::BenchReport;
use crate::bench::{Change, Distribution, Series};
use crate::suite::Conclusion;

/// Raised only when a field goes or changes its meaning.
const SCHEMA: u32 = 1;

impl BenchReport<'_> {
    pub(super) fn json(&self, all: &[(Series, Distribution)]) -> Value {
        let Self { measurements, verdict, .. } = self;
        let (turns_answered, turns) = measurements.answered_turns();
        let tally = measurements.summary.as_ref().map(|summary| summary.total).unwrap_or_default();
        let failures = measurements.failures.iter().map(
            |(kind, (calls, first))| json!({"kind": kind, "calls": calls, "reason": first.reason}),
        );
        let limits = verdict.limits.iter().map(|(limit, figure, conclusion)| {
            json!({
                "measure": limit.series.to_string(),
                "statistic": limit.statistic.name(),
                "max": limit.most_ms,
                "value": figure,
                "conclusion": conclusion,
            })
        });
        let baseline = self.gates.baseline.as_ref().map(|calls| {
            json!({
                "calls": calls.len(),
                "tolerance": self.gates.tolerance.to_string(),
                "unlike": self.unlike,
                "changes": Value::from_iter(verdict.changes.iter().map(change)),
                "not_compared": Value::from_iter(verdict.lost.iter().map(Series::to_string)),
            })
        });
        let mut summary = json!({
            "schema": SCHEMA,
            "bot": self.bot,
            "scenario": self.scenario,
            "conclusion": verdict.conclusion,
            "passed": verdict.conclusion == Conclusion::Passed,
            "regressed": verdict.regressed(),
            "calls": measurements.calls.len(),
            "answered": measurements.answered_calls(),
            "failed": tally.failed,
            "errors": tally.errors,
            "turns": turns,
            "turns_answered": turns_answered,
            "failures": Value::from_iter(failures),
            "limits": Value::from_iter(limits),
            "baseline": baseline,
            "clock": measurements.clock,
            "engines": measurements.engines,
            "settings": self.settings,
        });
        summary["clock"]["untrusted_calls"] = measurements.untrusted_calls.into();
        for (series, distribution) in all {
            let name = series.to_string();
            *name.split('.').fold(&mut summary, |object, key| &mut object[key]) =
                figures(distribution);
        }
        summary
    }
}

fn figures(Distribution { count, unanswered, figures }: &Distribution) -> Value {
    let mut object = json!({"count": count, "unanswered": unanswered});
    let mut intervals = json!({});
    for (statistic, figure, interval) in figures {
        object[statistic.name()] = json!(figure);
        intervals[statistic.name()] = json!(interval);
    }
    object["intervals"] = intervals;
    object
}

fn change(change: &Change) -> Value {
    let tenths = |ms: f64| (ms * 10.0).round() / 10.0;
    json!({
        "measure": change.series.to_string(),
        "statistic": change.statistic.name(),
        "baseline": change.before,
        "value": change.now,
        "change": tenths(change.rise),
        "interval": change.interval.map(tenths),
        "conclusion": change.conclusion,
    })
}
