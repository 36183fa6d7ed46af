//! The flags that gate a benchmark, whether it is run or merged.

use std::path::{Path, PathBuf};

use super::Refusal;
use crate::bench::{FEWEST_CALLS, Gates, Limit, Tolerance, differences};
use crate::store::bench::{BENCH, Bench, CallFigures, Settings};
use crate::text::printable;

#[derive(clap::Args)]
#[command(next_help_heading = "Gates")]
pub(super) struct GateFlags {
    /// The --out folder of an earlier bench; exits 1 on a regression
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// A rise up to this is no regression: milliseconds, or a percentage such as 5%
    #[arg(long, value_name = "RISE", default_value = "25ms", requires = "baseline")]
    tolerance: Tolerance,
    /// Compares with a baseline whose settings differ
    #[arg(long, requires = "baseline")]
    allow_unlike: bool,
    /// A limit such as voice_to_voice_ms.p95=1200; exits 1 above it
    #[arg(long, value_name = "FIGURE=MS", value_delimiter = ',')]
    max: Vec<Limit>,
}

impl GateFlags {
    pub(super) fn is_given(&self) -> bool {
        self.baseline.is_some() || !self.max.is_empty()
    }

    /// The gates for `calls` calls, and how the baseline's settings differ.
    pub(super) fn gates(
        &self,
        settings: &Settings,
        calls: usize,
        out: Option<&Path>,
    ) -> Result<(Gates, Vec<String>), Refusal> {
        let gates =
            |baseline| Gates { limits: self.max.clone(), baseline, tolerance: self.tolerance };
        let Some(path) = &self.baseline else { return Ok((gates(None), Vec::new())) };
        let baseline = Bench::open(path).map_err(Refusal::usage)?;
        let (out, kept_in) =
            (out.and_then(|out| out.canonicalize().ok()), path.canonicalize().ok());
        if out
            .zip(kept_in)
            .is_some_and(|(out, kept_in)| kept_in == out || kept_in == out.join(BENCH))
        {
            return Err(Refusal::usage(
                "--out would replace the baseline, even with a regression; name another folder",
            ));
        }
        if baseline.calls.len().min(calls) < FEWEST_CALLS {
            return Err(Refusal::usage(format!(
                "a comparison needs {FEWEST_CALLS} calls on each side, and 20 are better; the \
                 baseline has {}, and --calls is {calls}",
                baseline.calls.len(),
            )));
        }
        if baseline.calls.iter().all(CallFigures::is_unanswered) {
            return Err(Refusal::usage("the bot answered no call of the baseline; make another"));
        }
        let unlike = differences(&baseline.settings, settings);
        if !unlike.is_empty() && !self.allow_unlike {
            return Err(Refusal::usage(format!(
                "the baseline was made with other settings: {}; match them, or pass --allow-unlike",
                printable(&unlike.join("; "))
            )));
        }
        Ok((gates(Some(baseline.calls)), unlike))
    }
}
