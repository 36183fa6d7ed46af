//! `voxcheck merge`: the shards of a plan as one run folder, gated as a whole.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::bench_gates::GateFlags;
use super::{Exit, Refusal};
use crate::bench::{Limit, Measurements, ShardSummary, differences};
use crate::report::{self, BenchReport, PlanEnding, RunFolder, ShardError, Shards};
use crate::store::bench::{BENCH, Bench, Settings};
use crate::suite::{Conclusion, Gate, PassRate, Summary, Tally};
use crate::text::printable;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The run folder of each shard of a run, a suite, a score or a bench
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The run folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replaces an earlier run in it
    #[arg(long)]
    overwrite: bool,
    /// Prints what `bench --json` does; or for other runs, their summary
    #[arg(long)]
    json: bool,
    /// Passes if this share of runs does [default: as the shards were told]
    #[arg(long, value_name = "RATE")]
    min_pass_rate: Option<PassRate>,
    #[command(flatten)]
    gates: GateFlags,
}

impl From<ShardError> for Refusal {
    fn from(error: ShardError) -> Self {
        let message = printable(&error.to_string());
        match error {
            ShardError::Missing(_)
            | ShardError::Untimed(..)
            | ShardError::Unfinished(_)
            | ShardError::Apart(..) => Self::undecided(message),
            _ => Self::usage(message),
        }
    }
}

pub(super) fn run(args: Args) -> Result<Exit, Refusal> {
    let out = args.out.canonicalize().ok();
    if out.is_some() && args.dirs.iter().any(|dir| dir.canonicalize().ok() == out) {
        return Err(Refusal::usage("--out is one of the shards; name another folder"));
    }
    let shards = Shards::open(&args.dirs)?;
    let gate = args.min_pass_rate.map_or(shards.0[0].ending.gate, Gate::AtLeast);
    let pairs = Vec::from_iter(shards.0.iter().flat_map(|shard| shard.pairs.values().copied()));
    let total = pairs.iter().copied().sum::<Tally>();
    if shards.is_bench() {
        let (conclusion, pairs) = (total.against(gate), Vec::new());
        return merge_bench(
            args,
            &shards,
            Summary { conclusion, total, pairs, gate, duration: Duration::ZERO },
        );
    } else if args.gates.is_given() {
        return Err(Refusal::usage(
            "--max and --baseline have no effect without a bench; leave them out",
        ));
    }
    let conclusion = Conclusion::of(pairs.into_iter(), gate);
    let ending = PlanEnding { conclusion, total, gate, ..PlanEnding::unknown() };
    let mut folder = RunFolder::claim(&args.out, args.overwrite)?;
    shards.copy_to(&mut folder)?;
    Shards::complete(&folder, &ending)?;
    let Tally { passed, failed, errors, skipped, .. } = total;
    report::print_line(&match args.json {
        true => json!(ending).to_string(),
        false => format!(
            "{conclusion}: {passed} passed, {failed} failed, {errors} undecided and {skipped} skipped in {} shards",
            shards.0.len()
        ),
    })?;
    Ok(conclusion.into())
}

/// Percentiles come from the pooled calls, and never from the shards' own.
fn merge_bench(args: Args, shards: &Shards, summary: Summary) -> Result<Exit, Refusal> {
    let (mut measurements, mut summaries) = (Measurements::default(), Vec::new());
    for shard in &shards.0 {
        let unreadable =
            |why: String| Refusal::usage(printable(&format!("{:?}: {why}", shard.dir)));
        let own = ShardSummary::deserialize(shard.ending.bench.as_ref().unwrap_or_default());
        let own = own.map_err(|why| unreadable(why.to_string()))?;
        let calls = Bench::open(&shard.dir).map_err(Refusal::usage)?.calls;
        if calls.len() != own.calls {
            return Err(unreadable(format!("its {BENCH} lacks calls; copy it again")));
        }
        measurements.add_shard(&own, calls);
        summaries.push(own);
    }
    measurements.summary = Some(summary);
    let settings = joint_settings(shards, &summaries)?;
    let (mut gates, unlike) =
        args.gates.gates(&settings, measurements.calls.len(), Some(&args.out))?;
    for limit in summaries.iter().flat_map(ShardSummary::limits) {
        let is_same = |own: &Limit| (own.series, own.statistic) == (limit.series, limit.statistic);
        if !gates.limits.iter().any(is_same) {
            gates.limits.push(limit);
        }
    }
    let verdict = gates.judge(&measurements);
    let report = BenchReport {
        bot: &summaries[0].bot,
        scenario: &summaries[0].scenario,
        shard: None,
        settings: &settings,
        unlike: &unlike,
        measurements: &measurements,
        gates: &gates,
        verdict: &verdict,
    };
    let mut folder = RunFolder::claim(&args.out, args.overwrite)?;
    shards.copy_to(&mut folder)?;
    report.save(&args.out)?;
    report.print(args.json)?;
    Ok(verdict.conclusion.into())
}

/// The settings of one bench that made all the shards' calls.
fn joint_settings(shards: &Shards, summaries: &[ShardSummary]) -> Result<Settings, ShardError> {
    let each =
        |name: &'static str| summaries.iter().filter_map(move |it| it.settings.get(name)?.as_u64());
    let (concurrency, ramp) = (each("concurrency").sum::<u64>(), each("ramp_ms").max());
    let joint = |summary: &ShardSummary| {
        let mut settings = summary.settings.clone();
        settings
            .extend([("concurrency".into(), json!(concurrency)), ("ramp_ms".into(), json!(ramp))]);
        settings
    };
    let first = joint(&summaries[0]);
    for (shard, summary) in shards.0.iter().zip(summaries) {
        let unlike = differences(&first, &joint(summary));
        if !unlike.is_empty() {
            return Err(shards.0[0].unlike(shard, unlike.join("; ")));
        }
    }
    Ok(first)
}
