//! `voxcheck bench`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::value_parser;

use super::bench_gates::GateFlags;
use super::engine_flags::EngineFlags;
use super::execute::execute_watched;
use super::monitor::{Monitor, MonitorFlags};
use super::run_flags::{ConnectionFlags, OutputFlags, VerdictFlags, refuse_urls};
use super::{Exit, Refusal, TypedFlags, descriptors, phone_flags, start_time};
use crate::bench::{Load, Measurements, Sweep, Workload};
use crate::report::{
    self, BenchReport, FolderError, OutputPaths, Reports, RunFolder, Style, SweepReport,
};
use crate::scenario::{self, Scenario, WireKind};
use crate::store::bench::Settings;
use crate::suite::{CallOptions, RunEvent, Shard};
use crate::text::printable;
use crate::transport::shown_url;

const MOST_CALLS: i64 = 100_000;
pub(super) const MOST_AT_ONCE: i64 = 2_000;
const LONGEST_RAMP_SECONDS: f64 = 3600.0;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A scripted scenario in audio
    #[arg(value_name = "SCENARIO")]
    path: PathBuf,
    /// Which of the file's scenarios, if it has several
    #[arg(short, long = "scenario", value_name = "NAME")]
    scenario: Option<String>,
    /// The bot's URL: ws://, sip: or as --wire has it; credentials in it are never shown or saved
    #[arg(long, value_name = "URL", default_value = "ws://localhost:7860/ws")]
    bot_url: String,
    /// How many calls to time
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    #[arg(value_parser = value_parser!(u32).range(1..=MOST_CALLS))]
    calls: u32,
    /// How many go at once
    #[arg(short, long, value_name = "C", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u32).range(1..=MOST_AT_ONCE))]
    concurrency: u32,
    /// Calls that go first and are not counted
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u32).range(..=MOST_CALLS))]
    warmup: u32,
    /// The time over which the first calls begin
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = ramp)]
    ramp: Duration,
    /// Also makes the scenario's checks, with Whisper and the judge if it needs them
    #[arg(long)]
    verify: bool,
    /// Runs one bench at each of these concurrencies, to find the highest that keeps its gates
    #[arg(long, value_name = "C,C,...", value_delimiter = ',')]
    #[arg(value_parser = value_parser!(u32).range(1..=MOST_AT_ONCE))]
    #[arg(conflicts_with_all = ["concurrency", "baseline", "shard", "start_at", "metrics_file"])]
    sweep: Vec<u32>,
    /// Makes the I-th of N shares of --calls and --concurrency; `auto` asks Slurm or Kubernetes
    #[arg(long, value_name = "I/N", conflicts_with = "baseline")]
    shard: Option<Shard>,
    /// Waits after the warm-up until this time: Unix seconds, or such as 2027-01-31T09:00:00Z
    #[arg(long, value_name = "TIME", value_parser = start_time::parse)]
    start_at: Option<jiff::Timestamp>,
    /// Also saves each call's timeline and audio under --out, which takes processor time
    #[arg(long, requires = "out")]
    save_calls: bool,
    #[command(flatten)]
    gates: GateFlags,
    #[command(flatten)]
    connection: ConnectionFlags,
    #[command(flatten)]
    verdict: VerdictFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    monitor: MonitorFlags,
    #[command(flatten)]
    engines: EngineFlags,
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    Monitor::new(&args.monitor, &args.engines, typed)?
        .watch(|monitor| run_watched(args, typed, monitor))
}

fn run_watched(args: Args, typed: &TypedFlags, monitor: &mut Monitor) -> Result<Exit, Refusal> {
    args.refuse_idle_flags(typed)?;
    let options = CallOptions {
        engines: args.engines.engines()?,
        fail_when_unsure: args.verdict.fail_when_unsure(),
        timing_only: !args.verify,
        ..args.connection.options()?
    };
    let wire = args.connection.wire.implied_by(&args.bot_url);
    let args = Args { bot_url: wire.whole_url(&args.bot_url), ..args };
    let mut scenario = one_scenario(&args.path, args.scenario.as_deref(), wire, args.verify)?;
    let redactor = options.redact.of_call(&Default::default(), Default::default());
    for named in scenario.variables.values_mut().chain([&mut scenario.name]) {
        *named = redactor.text(named);
    }
    let steps = BTreeSet::from_iter(args.sweep.iter().copied());
    if !steps.is_empty() && monitor.has_daemon() {
        return Err(Refusal::usage(
            "a sweep places its own calls; leave out --daemon and VOXCHECK_DAEMON",
        ));
    }
    let workload =
        args.workload(&scenario, steps.first().copied().unwrap_or(args.concurrency), &options)?;
    let plan = workload.plan(&args.bot_url);
    phone_flags::refuse_idle(typed, &plan)?;
    let options = monitor.admit_alone(options, &plan)?;
    descriptors::allow_many();
    if workload.drops_prohibitions {
        report::remark(
            "note: the scenario's budgets and prohibitions are not applied; --verify applies \
             them to each call, and --max bounds a percentile",
        );
    }
    let mut bench = Bench { args: &args, options, monitor };
    if steps.is_empty() { bench.once(&workload) } else { bench.sweep(&scenario, steps) }
}

/// A command that is ready to place its calls.
struct Bench<'a> {
    args: &'a Args,
    options: CallOptions,
    monitor: &'a mut Monitor,
}

impl Bench<'_> {
    fn once(&mut self, workload: &Workload) -> Result<Exit, Refusal> {
        let (args, settings) = (self.args, self.settings(workload)?);
        let out = args.output.out.as_deref();
        let (gates, unlike) = args.gates.gates(&settings, workload.load.calls, out)?;
        let measurements = self.measure(workload, args.output.folder()?)?;
        let verdict = gates.judge(&measurements);
        let report = BenchReport {
            bot: &shown_url(&args.bot_url),
            scenario: &workload.scenario.name,
            shard: args.shard,
            settings: &settings,
            unlike: &unlike,
            measurements: &measurements,
            gates: &gates,
            verdict: &verdict,
        };
        self.monitor.read_bench(&report);
        let printed = report.print(args.output.style().json);
        out.map(|out| report.save(out)).transpose()?;
        printed?;
        Ok(verdict.conclusion.into())
    }

    /// Each step is a whole bench, with a run folder of its own.
    fn sweep(&mut self, scenario: &Scenario, steps: BTreeSet<u32>) -> Result<Exit, Refusal> {
        let (args, bot) = (self.args, &shown_url(&self.args.bot_url));
        let out = args.output.out.as_deref();
        if let Some(out) = out.filter(|out| {
            SweepReport::files(out).iter().any(|it| it.exists()) && !args.output.overwrite
        }) {
            return Err(FolderError::Taken(out.into()).into());
        }
        let (mut sweep, (mut gates, _)) =
            (Sweep::default(), args.gates.gates(&Settings::new(), 0, None)?);
        for concurrency in steps {
            let workload = args.workload(scenario, concurrency, &self.options)?;
            report::remark(&format!("{} calls, {concurrency} at a time", workload.load.calls));
            let dir = out.map(|out| out.join(format!("at-{concurrency}")));
            let folder = dir.as_ref().map(|dir| RunFolder::claim(dir, args.output.overwrite));
            let measurements = self.measure(&workload, folder.transpose()?)?;
            if gates.limits.is_empty() {
                gates.limits = Sweep::usual_limits(&measurements);
            }
            let verdict = gates.judge(&measurements);
            let report = BenchReport {
                bot,
                scenario: &scenario.name,
                shard: None,
                settings: &self.settings(&workload)?,
                unlike: &[],
                measurements: &measurements,
                gates: &gates,
                verdict: &verdict,
            };
            dir.map(|dir| report.save(&dir)).transpose()?;
            for (calls, first) in measurements.failures.values() {
                report::remark(&format!("  {calls} of them: {}", printable(&first.reason)));
            }
            sweep.add(concurrency as usize, &measurements, &verdict);
            if measurements.rules_out_more_calls() {
                break;
            }
        }
        let report =
            SweepReport { bot, scenario: &scenario.name, limits: &gates.limits, sweep: &sweep };
        out.map(|out| report.save(out)).transpose()?;
        report.print(args.output.style().json)?;
        Ok(sweep.conclusion().into())
    }

    fn settings(&self, workload: &Workload) -> Result<Settings, Refusal> {
        let CallOptions { engines, phone, .. } = &self.options;
        let mut settings = match self.monitor.remote_engines() {
            Some(names) => {
                workload.settings_with(engines.options().any_sound, || Ok(names.speech))?
            }
            None => workload.settings(engines)?,
        };
        if !phone.sip_codecs.is_empty() {
            settings.insert("sip_codecs".into(), serde_json::json!(phone.sip_codecs));
        }
        Ok(settings)
    }

    fn measure(
        &mut self,
        workload: &Workload,
        folder: Option<RunFolder>,
    ) -> Result<Measurements, Refusal> {
        let Self { args, options, monitor } = self;
        let style = Style { is_summed_up: true, ..args.output.style() };
        let mut place_calls = |plan, paths, is_warmup| {
            monitor.set_warmup(is_warmup);
            let (mut measurements, mut warmup_events) = (Measurements::default(), Vec::new());
            let watch = |event: &RunEvent| {
                measurements.read(workload, event);
                monitor.read(event);
                if is_warmup && !matches!(event, RunEvent::Progress { .. }) {
                    warmup_events.push(event.clone());
                }
            };
            execute_watched(plan, options.clone(), args.verdict.gate(), paths, style, watch)
                .map(|_| (measurements, warmup_events))
        };
        let paths = OutputPaths::new(folder, args.save_calls);
        let warmup = (workload.load.warmup > 0).then(|| {
            place_calls(workload.warmup_plan(&args.bot_url), OutputPaths::default(), true)
        });
        match warmup.transpose()? {
            // The warm-up's calls are then the result, and are saved as any others.
            Some((warmup, events)) if warmup.rules_out_more_calls() => {
                Reports::new(paths, Style { verbose: false, ..style }).read_all(events, || {})?;
                Ok(warmup)
            }
            _ => {
                args.start_at.map(start_time::wait_until).transpose()?;
                Ok(place_calls(workload.plan(&args.bot_url), paths, false)?.0)
            }
        }
    }
}

impl Args {
    fn refuse_idle_flags(&self, typed: &TypedFlags) -> Result<(), Refusal> {
        if !self.verify {
            typed.refuse(
                &["unsure", "allow-small-judge", "gpu-layers", "gpu-reserve"],
                "without --verify",
            )?;
        }
        if self.concurrency.min(self.calls) == 1 && self.sweep.is_empty() && !self.ramp.is_zero() {
            typed.refuse(&["ramp"], "on one call at a time, which --concurrency would raise")?;
        }
        self.output.check()
    }

    /// This machine's calls, with `concurrency` at once on all machines together.
    fn workload(
        &self,
        scenario: &Scenario,
        concurrency: u32,
        options: &CallOptions,
    ) -> Result<Workload, Refusal> {
        let calls = if self.sweep.is_empty() { self.calls } else { self.calls.max(concurrency) };
        let share =
            |total: u32| self.shard.map_or(total as usize, |it| it.share_of(total as usize));
        if let Some(shard) = self.shard.filter(|shard| shard.count > calls as usize) {
            return Err(Refusal::usage(format!(
                "{} shards need as many --calls, or more",
                shard.count
            )));
        } else if self.shard.is_some_and(|shard| shard.count > concurrency as usize) {
            report::remark(
                "note: each shard makes one call at a time, which is more than --concurrency",
            );
        }
        let load = Load {
            calls: share(calls),
            concurrency: share(concurrency).max(1),
            warmup: self.warmup as usize,
            ramp: self.ramp,
            settle: options.settle.unwrap_or_default(),
            verify: self.verify,
            shard: self.shard,
        };
        let name = printable(&scenario.name);
        Workload::new(scenario.clone(), load)
            .map_err(|why| Refusal::usage(format!("{name} cannot be benchmarked: {why}")))
    }
}

/// Figures of different scenarios do not mix.
fn one_scenario(
    path: &Path,
    name: Option<&str>,
    wire: WireKind,
    verify: bool,
) -> Result<Scenario, Refusal> {
    refuse_urls([path])?;
    let load = if verify { scenario::load_paths } else { scenario::load_paths_unchecked };
    let loaded = load(&[path.to_owned()], wire).map_err(Refusal::usage)?;
    let mut scenarios = Vec::from_iter(loaded.files.into_iter().flat_map(|file| file.1));
    let names = Vec::from_iter(scenarios.iter().map(|scenario| printable(&scenario.name)));
    if let Some(name) = name {
        scenarios.retain(|one| one.name == name || one.name.ends_with(&format!("/{name}")));
    }
    let [scenario] = scenarios.try_into().map_err(|_| match names.is_empty() {
        true => Refusal::usage("nothing to run: this path holds no scenario"),
        false => Refusal::usage(format!("name one with --scenario: {}", names.join(", "))),
    })?;
    Ok(scenario)
}

fn ramp(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|it| (0.0..=LONGEST_RAMP_SECONDS).contains(it));
    let wrong = || format!("write a number of seconds, from 0 to {LONGEST_RAMP_SECONDS}");
    seconds.map(Duration::from_secs_f64).ok_or_else(wrong)
}
