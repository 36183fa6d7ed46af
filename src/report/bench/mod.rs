//! What a benchmark came to, for people and for programs.

mod histogram;
mod json;
mod sweep;
mod text;

use std::io;
use std::path::Path;

use super::reports::complete_folder;
use super::{PlanEnding, WriteError, print};
use crate::bench::{Distribution, GateResults, Gates, Measurements, Series};
use crate::store::bench::{BENCH, Bench, Settings};
use crate::suite::Shard;

pub(super) use histogram::round_width;
pub(crate) use sweep::SweepReport;
pub(crate) use text::table;

pub(crate) struct BenchReport<'a> {
    /// The bot's URL, without credentials.
    pub(crate) bot: &'a str,
    pub(crate) scenario: &'a str,
    pub(crate) shard: Option<Shard>,
    pub(crate) settings: &'a Settings,
    /// How these differ from the baseline's.
    pub(crate) unlike: &'a [String],
    pub(crate) measurements: &'a Measurements,
    pub(crate) gates: &'a Gates,
    pub(crate) verdict: &'a GateResults,
}

impl BenchReport<'_> {
    /// With `json`, standard output is for the summary object, and people read standard error.
    pub(crate) fn print(&self, json: bool) -> Result<(), WriteError> {
        let all = self.distributions();
        if !json {
            return print(anstream::stdout().lock(), &self.text(&all));
        }
        print(anstream::stderr().lock(), &self.text(&all))?;
        print(io::stdout().lock(), &format!("{}\n", self.json(&all)))
    }

    /// Writes the figures, the summary and the page of the run folder `dir`.
    pub(crate) fn save(&self, dir: &Path) -> Result<(), WriteError> {
        if self.measurements.can_be_a_baseline() {
            let bench =
                Bench { settings: self.settings.clone(), calls: self.measurements.calls.clone() };
            bench.save(dir).map_err(io::Error::other).map_err(WriteError::at(&dir.join(BENCH)))?;
        }
        complete_folder(dir, &self.ending(), &[])
    }

    /// How the benchmark ended, with its summary object.
    pub(crate) fn ending(&self) -> PlanEnding {
        let calls =
            self.measurements.summary.as_ref().map_or_else(PlanEnding::unknown, PlanEnding::new);
        let bench = Some(self.json(&self.distributions()));
        PlanEnding { conclusion: self.verdict.conclusion, bench, shard: self.shard, ..calls }
    }

    fn distributions(&self) -> Vec<(Series, Distribution)> {
        let distribution = |series: Series| series.sample(&self.measurements.calls).distribution();
        Series::all().map(|series| (series, distribution(series))).collect()
    }
}
