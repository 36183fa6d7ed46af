//! What a benchmark came to, for people and for programs.

mod histogram;
mod json;
mod text;

use std::io;

use super::{WriteError, print};
use crate::runner::bench::{Distribution, Gates, Harvest, Series, Verdict, Workload};
use crate::store::bench::Settings;

pub(crate) struct BenchReport<'a> {
    /// Its URL, without credentials.
    pub(crate) bot: &'a str,
    pub(crate) workload: &'a Workload,
    pub(crate) settings: &'a Settings,
    /// How these differ from the baseline's.
    pub(crate) unlike: &'a [String],
    pub(crate) harvest: &'a Harvest,
    pub(crate) gates: &'a Gates,
    pub(crate) verdict: &'a Verdict,
}

impl BenchReport<'_> {
    /// With `json`, standard output is for the summary object, and people read standard error.
    pub(crate) fn print(&self, json: bool) -> Result<(), WriteError> {
        let distribution = |series: Series| series.sample(&self.harvest.calls).distribution();
        let all: Vec<(Series, Distribution)> =
            Series::all().map(|series| (series, distribution(series))).collect();
        if !json {
            return print(anstream::stdout().lock(), &self.text(&all));
        }
        print(anstream::stderr().lock(), &self.text(&all))?;
        print(io::stdout().lock(), &format!("{}\n", self.json(&all)))
    }
}
