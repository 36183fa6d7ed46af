//! Reads the measurements in a bot's metrics report.

use serde_json::Value;

/// One processor's figure for one kind of metric.
pub struct Measurement<'a> {
    pub metric: &'a str,
    pub processor: &'a str,
    /// The entry as the bot sent it.
    pub entry: &'a Value,
}

/// The measurements in `report`. The zero that each processor reports as it starts is none.
pub fn measurements(report: &Value) -> impl Iterator<Item = Measurement<'_>> {
    report.as_object().into_iter().flatten().flat_map(|(metric, entries)| {
        let entries = entries.as_array().into_iter().flatten();
        entries.filter(|entry| entry.is_object() && entry["value"].as_f64() != Some(0.0)).map(
            |entry| Measurement {
                metric,
                processor: entry["processor"].as_str().unwrap_or_default(),
                entry,
            },
        )
    })
}
