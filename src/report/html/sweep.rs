//! The page of a sweep: latency against concurrency.

use serde_json::{Value, json};

use super::{chart, page};
use crate::bench::Step;

/// Leaves room above the slowest point.
const HEADROOM: f64 = 1.15;

/// `summary` is what `--json` prints, and the first of `findings` is the headline.
pub(crate) fn sweep_page(mut summary: Value, steps: &[Step], findings: &[String]) -> String {
    let top =
        steps.iter().flat_map(|step| [step.p50, step.p95]).flatten().fold(1.0, f64::max) * HEADROOM;
    for (at, step) in steps.iter().enumerate() {
        // An endless wait is at the very top.
        let y = [step.p50, step.p95].map(|ms| 100.0 - chart::place(ms.unwrap_or(top), top));
        summary["steps"][at]["x"] = json!(chart::place(at as f64 + 0.5, steps.len() as f64));
        summary["steps"][at]["y"] = json!(y);
    }
    summary["levels"] = json!(chart::ticks(top, 5));
    summary["findings"] = json!(findings);
    page::render("sweep.html", &summary)
}
