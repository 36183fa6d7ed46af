//! `metric:` and `processor:`: which of a report's measurements count.

use serde_json::{Map, Value};

use crate::scenario::Expectation;
use crate::timeline::Event;

/// The report's measurements that `expectation` asks for, by kind, if it has any. The zero that
/// each processor reports as it starts is no measurement.
pub(super) fn wanted(report: &Event, expectation: &Expectation) -> Option<String> {
    let counts = |entry: &&Value| {
        let processor = entry["processor"].as_str().unwrap_or_default();
        entry.is_object()
            && entry["value"].as_f64() != Some(0.0)
            && expectation.processor.as_ref().is_none_or(|part| processor.contains(part))
    };
    let kept: Map<_, _> = (report.field("data").as_object()?.iter())
        .filter(|(kind, _)| expectation.metric.as_ref().is_none_or(|metric| metric == *kind))
        .filter_map(|(kind, entries)| {
            let entries: Vec<_> = entries.as_array()?.iter().filter(counts).cloned().collect();
            (!entries.is_empty()).then(|| (kind.clone(), entries.into()))
        })
        .collect();
    (!kept.is_empty()).then(|| Value::from(kept).to_string())
}
