//! `metric:` and `processor:`: which of a report's measurements count.

use serde_json::{Map, Value, json};

use crate::scenario::Expectation;
use crate::timeline::Event;
use crate::wire::measurements;

/// The report's measurements that `expectation` asks for, as JSON by kind, if it has any.
pub(super) fn wanted(report: &Event, expectation: &Expectation) -> Option<String> {
    let mut kept = Map::new();
    for one in measurements(report.data()) {
        if expectation.metric.as_ref().is_none_or(|metric| metric == one.metric)
            && expectation.processor.as_ref().is_none_or(|part| one.processor.contains(part))
        {
            kept.entry(one.metric).or_insert(json!([])).as_array_mut()?.push(one.entry.clone());
        }
    }
    (!kept.is_empty()).then(|| Value::from(kept).to_string())
}
