//! What a benchmark came to, for people and for programs.

mod histogram;
mod json;
mod text;

use std::io;
use std::path::Path;

use super::reports::complete_folder;
use super::{PlanEnding, WriteError, print};
use crate::bench::{Distribution, GateResults, Gates, Measurements, Series, Workload};
use crate::store::bench::Settings;

pub(super) use histogram::round_width;

pub(crate) struct BenchReport<'a> {
    /// The bot's URL, without credentials.
    pub(crate) bot: &'a str,
    pub(crate) workload: &'a Workload,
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

    /// Writes the summary and the page of the run folder `dir`.
    pub(crate) fn save(&self, dir: &Path) -> Result<(), WriteError> {
        complete_folder(dir, &self.ending(), &[])
    }

    /// How the benchmark ended, with its summary object.
    pub(crate) fn ending(&self) -> PlanEnding {
        let calls =
            self.measurements.summary.as_ref().map_or_else(PlanEnding::unknown, PlanEnding::new);
        let bench = Some(self.json(&self.distributions()));
        PlanEnding { conclusion: self.verdict.conclusion, bench, ..calls }
    }

    fn distributions(&self) -> Vec<(Series, Distribution)> {
        let distribution = |series: Series| series.sample(&self.measurements.calls).distribution();
        Series::all().map(|series| (series, distribution(series))).collect()
    }
}
