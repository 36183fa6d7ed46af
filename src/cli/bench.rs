//! `voxcheck bench`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::value_parser;

use super::engine_flags::EngineFlags;
use super::execute::execute_watched;
use super::monitor::{Monitor, MonitorFlags};
use super::run_flags::{ConnectionFlags, OutputFlags, VerdictFlags, refuse_urls};
use super::{Exit, Refusal, TypedFlags, descriptors, phone_flags};
use crate::bench::{
    FEWEST_CALLS, Gates, Limit, Load, Measurements, Tolerance, Workload, differences,
};
use crate::report::{self, BenchReport, OutputPaths, Reports, Style};
use crate::scenario::{self, Scenario, WireKind};
use crate::store::bench::{BENCH, Bench, CallFigures, Settings};
use crate::suite::{CallOptions, RunEvent};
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
    /// Also saves each call's timeline and audio under --out, which takes processor time
    #[arg(long, requires = "out")]
    save_calls: bool,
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
    let load = Load {
        calls: args.calls as usize,
        concurrency: args.concurrency as usize,
        warmup: args.warmup as usize,
        ramp: args.ramp,
        settle: options.settle.unwrap_or_default(),
        verify: args.verify,
    };
    let wire = args.connection.wire.implied_by(&args.bot_url);
    let args = Args { bot_url: wire.whole_url(&args.bot_url), ..args };
    let scenario = one_scenario(&args.path, args.scenario.as_deref(), wire, args.verify)?;
    let name = printable(&scenario.name);
    let workload = Workload::new(scenario, load)
        .map_err(|why| Refusal::usage(format!("{name} cannot be benchmarked: {why}")))?;
    let plan = workload.plan(&args.bot_url);
    phone_flags::refuse_idle(typed, &plan)?;
    let options = monitor.admit_alone(options, &plan)?;
    let mut settings = match monitor.remote_engines() {
        Some(names) => {
            workload.settings_with(options.engines.options().any_sound, || Ok(names.speech))?
        }
        None => workload.settings(&options.engines)?,
    };
    if !options.phone.sip_codecs.is_empty() {
        settings.insert("sip_codecs".into(), serde_json::json!(options.phone.sip_codecs));
    }
    let (baseline, unlike) = args.baseline(&settings)?;
    let folder = args.output.folder()?;
    descriptors::allow_many();
    if workload.drops_prohibitions {
        report::remark(
            "note: the scenario's budgets and prohibitions are not applied; --verify applies \
             them to each call, and --max bounds a percentile",
        );
    }

    let style = Style { is_summed_up: true, ..args.output.style() };
    let mut place_calls = |plan, paths, is_warmup| {
        monitor.set_warmup(is_warmup);
        let (mut measurements, mut warmup_events) = (Measurements::default(), Vec::new());
        let watch = |event: &RunEvent| {
            measurements.read(&workload, event);
            monitor.read(event);
            if is_warmup && !matches!(event, RunEvent::Progress { .. }) {
                warmup_events.push(event.clone());
            }
        };
        execute_watched(plan, options.clone(), args.verdict.gate(), paths, style, watch)
            .map(|_| (measurements, warmup_events))
    };
    let paths = OutputPaths::new(folder, args.save_calls);
    let warmup = (load.warmup > 0)
        .then(|| place_calls(workload.warmup_plan(&args.bot_url), OutputPaths::default(), true));
    let measurements = match warmup.transpose()? {
        // The warm-up's calls are then the result, and are saved as any others.
        Some((warmup, events)) if warmup.rules_out_more_calls() => {
            Reports::new(paths, Style { verbose: false, ..style }).read_all(events, || {})?;
            warmup
        }
        _ => place_calls(plan, paths, false)?.0,
    };

    let gates = Gates { limits: args.max, baseline, tolerance: args.tolerance };
    let verdict = gates.judge(&measurements);
    let report = BenchReport {
        bot: &shown_url(&args.bot_url),
        workload: &workload,
        settings: &settings,
        unlike: &unlike,
        measurements: &measurements,
        gates: &gates,
        verdict: &verdict,
    };
    monitor.read_bench(&report);
    let printed = report.print(style.json);
    if let Some(out) = &args.output.out {
        if measurements.can_be_a_baseline() {
            let bench = Bench { settings: settings.clone(), calls: measurements.calls.clone() };
            bench.save(out).map_err(Refusal::undecided)?;
        }
        report.save(out)?;
    }
    printed?;
    Ok(verdict.conclusion.into())
}

impl Args {
    fn refuse_idle_flags(&self, typed: &TypedFlags) -> Result<(), Refusal> {
        if !self.verify {
            typed.refuse(
                &["unsure", "allow-small-judge", "gpu-layers", "gpu-reserve"],
                "without --verify",
            )?;
        }
        if self.concurrency.min(self.calls) == 1 && !self.ramp.is_zero() {
            typed.refuse(&["ramp"], "on one call at a time, which --concurrency would raise")?;
        }
        self.output.check()
    }

    /// The baseline's calls, and how its settings differ. All that could refuse it comes before
    /// the first call.
    fn baseline(
        &self,
        settings: &Settings,
    ) -> Result<(Option<Vec<CallFigures>>, Vec<String>), Refusal> {
        let Some(path) = &self.baseline else { return Ok((None, Vec::new())) };
        let baseline = Bench::open(path).map_err(Refusal::usage)?;
        let out = self.output.out.as_ref().and_then(|out| out.canonicalize().ok());
        let kept_in = path.canonicalize().ok();
        if out
            .zip(kept_in)
            .is_some_and(|(out, kept_in)| kept_in == out || kept_in == out.join(BENCH))
        {
            return Err(Refusal::usage(
                "--out would replace the baseline, even with a regression; name another folder",
            ));
        }
        if baseline.calls.len().min(self.calls as usize) < FEWEST_CALLS {
            return Err(Refusal::usage(format!(
                "a comparison needs {FEWEST_CALLS} calls on each side, and 20 are better; the \
                 baseline has {}, and --calls is {}",
                baseline.calls.len(),
                self.calls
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
        Ok((Some(baseline.calls), unlike))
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
