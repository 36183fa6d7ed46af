//! Pages for people: one file each, which works offline and asks for nothing.
//!
//! A [`Report`] is of runs. [`index_page`] and [`trend_page`] are of checks over time.
//!
//! ```ignore
//! let mut report = Report::default();
//! report.add_record(line_of_results_jsonl, call_dir)?;
//! report.add_ending(PlanEnding::new(&summary));
//! report.write(&[Link { text: "All checks".into(), href: "/".into() }], &mut bytes)?;
//! let html: String = index_page(&checks);
//! let html: String = trend_page(&check, &links);
//! ```

mod bench;
mod chart;
mod folder;
mod headline;
mod latency;
mod page;
mod recording;
mod report;
mod run;
mod saved;
mod sound;
mod strip;
#[cfg(test)]
mod tests;
mod transcript;
mod trend;
mod turns;

use serde::Serialize;

pub(crate) use report::Report;
pub(crate) use trend::{index_page, trend_page};

use crate::suite::{Conclusion, Tally};

/// A way out of a page, shown above its title.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Link {
    pub(crate) text: String,
    /// Percent-encoded by its maker.
    pub(crate) href: String,
}

/// A plan that is run again and again under one name.
#[derive(Debug, Clone)]
pub(crate) struct Check {
    pub(crate) name: String,
    /// Its trend page.
    pub(crate) href: String,
    /// In any order. The index shows the latest 40, and the trend the latest 500.
    pub(crate) points: Vec<TrendPoint>,
}

/// One time that a check ran.
#[derive(Debug, Clone)]
pub(crate) struct TrendPoint {
    /// Its report.
    pub(crate) href: String,
    pub(crate) at: jiff::Timestamp,
    pub(crate) conclusion: Conclusion,
    pub(crate) tally: Tally,
    /// `voice_to_voice_ms` of each answered turn, in any order; empty for typed calls.
    pub(crate) latencies_ms: Vec<f64>,
}
