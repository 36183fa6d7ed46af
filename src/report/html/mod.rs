//! Pages for people: one file each, which works offline and asks for nothing.
//!
//! A [`Report`] is of runs. [`index_page`] and [`trend_page`] are of checks over time.
//!
//! ```ignore
//! let mut report = Report::default();
//! report.add_record(line_of_results_jsonl, call_dir)?;
//! report.add_ending(PlanEnding::new(&summary));
//! report.write(&[Link { text: "All checks".into(), href: "/".into() }], &mut bytes)?;
//! let html: String = index_page(&checks, None);
//! let html: String = trend_page(&check, &links);
//! ```

mod bench;
mod chart;
mod error;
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
mod sweep;
#[cfg(test)]
mod tests;
mod transcript;
mod trend;
mod turns;

use serde::Serialize;

pub(crate) use error::error_page;
pub(crate) use page::render;
pub(crate) use report::Report;
pub(crate) use sweep::sweep_page;
pub(crate) use trend::{Check, RunLink, TrendLatency, TrendPoint, index_page, trend_page};

/// A way out of a page, shown above its title.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Link {
    pub(crate) text: String,
    /// Percent-encoded by its maker.
    pub(crate) href: String,
}
