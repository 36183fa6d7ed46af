//! `voxcheck run`.

use std::path::PathBuf;

use super::engine_flags::EngineFlags;
use super::execute::execute_watched;
use super::monitor::{Monitor, MonitorFlags};
use super::run_flags::{CallFlags, OutputFlags, VerdictFlags, refuse_urls};
use super::select_flags::SelectFlags;
use super::suite::MOST_COUNT;
use super::{Exit, Refusal, TypedFlags, phone_flags};
use crate::report::{self, OutputPaths, RunFolder};
use crate::scenario::{self, Feature, WireKind};
use crate::suite::{CallOptions, Plan};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Scenario files, or folders of them
    #[arg(required_unless_present = "failed", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The bot's URL: ws://, sip: or as --wire has it; credentials in it are never shown or saved
    #[arg(long, value_name = "URL", default_value = "ws://localhost:7860/ws")]
    bot_url: String,
    /// Where each NAME.eval.log goes [default: logs in --out, or else this folder]
    #[arg(long, value_name = "DIR")]
    logs_dir: Option<PathBuf>,
    /// Where --audio saves [default: recordings, in --out or else in this folder]
    #[arg(long, value_name = "DIR")]
    record_dir: Option<PathBuf>,
    /// Has a bot on Pipecat's server transport fire its disconnect handler after each call
    #[arg(long)]
    trigger_disconnect: bool,
    /// Has no effect, as in Pipecat: every call ends the bot's session
    #[arg(long)]
    stop_bot: bool,
    /// Runs each scenario N times and reports rates; all must pass, or --min-pass-rate of them
    #[arg(short, long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MOST_COUNT))]
    repeat: Option<u16>,
    /// How many calls go at once, for a bot that takes several
    #[arg(short, long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MOST_COUNT))]
    concurrency: u16,
    #[command(flatten)]
    select: SelectFlags,
    #[command(flatten)]
    calls: CallFlags,
    #[command(flatten)]
    verdict: VerdictFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    monitor: MonitorFlags,
    #[command(flatten)]
    engines: EngineFlags,
}

impl Args {
    fn wire(&self) -> WireKind {
        self.calls.connection.wire.implied_by(&self.bot_url)
    }

    fn refuse_idle_flags(&self, typed: &TypedFlags) -> Result<(), Refusal> {
        let wire = self.wire();
        if !self.calls.audio {
            typed.refuse(&["record-dir"], "without --audio")?;
        }
        if !wire.capabilities().has(Feature::QuietHangUp) {
            typed.refuse(&["trigger-disconnect"], &format!("on the {wire} wire"))?;
        }
        if self.stop_bot {
            report::remark(
                "note: --stop-bot adds nothing, since every call ends the bot's session",
            );
        }
        self.output.check()
    }
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    Monitor::new(&args.monitor, &args.engines, typed)?
        .watch(|monitor| run_watched(args, typed, monitor))
}

fn run_watched(args: Args, typed: &TypedFlags, monitor: &mut Monitor) -> Result<Exit, Refusal> {
    let options = CallOptions {
        engines: args.engines.engines()?,
        trigger_disconnect: args.trigger_disconnect,
        fail_when_unsure: args.verdict.fail_when_unsure(),
        seed: args.calls.seed,
        ..args.calls.connection.options()?
    };
    args.refuse_idle_flags(typed)?;
    refuse_urls(&args.paths)?;
    let selection = args.select.selection()?;
    let paths =
        if args.paths.is_empty() { args.select.failed_files()? } else { args.paths.clone() };
    let loaded = scenario::load_paths(&paths, args.wire()).map_err(Refusal::usage)?;
    loaded.warnings.iter().for_each(|warning| report::warn(warning));
    let scenarios = loaded.files.into_iter().flat_map(|(_, scenarios)| scenarios);
    let scenarios = scenarios.filter(|scenario| selection.takes(None, scenario)).collect();
    let (url, repeat) = (args.wire().whole_url(&args.bot_url), args.repeat.map(usize::from));
    let mut plan = Plan::against(&url, scenarios, repeat).map_err(Refusal::usage)?;
    plan.concurrency = args.concurrency.into();
    SelectFlags::refuse_lost(&selection, &plan)?;
    phone_flags::refuse_idle(typed, &plan)?;
    let plan = args.calls.share_of(plan, "no scenario of these paths is selected")?;
    let options = monitor.admit(options, &plan)?;

    let folder = args.output.folder()?;
    let place = |given: Option<PathBuf>, in_folder: fn(&RunFolder) -> PathBuf, default: &str| {
        given.or(folder.as_ref().map(in_folder)).unwrap_or_else(|| default.into())
    };
    let logs = place(args.logs_dir, RunFolder::logs_dir, ".");
    let recordings = place(args.record_dir, RunFolder::recordings_dir, "recordings");
    let mut paths = OutputPaths::new(folder, true).with_logs(logs, args.calls.debug)?;
    paths.shard = args.calls.shard;
    if args.calls.audio {
        paths = paths.with_recordings(recordings, &plan)?;
    }
    let (gate, style) = (args.verdict.gate(), args.output.style());
    execute_watched(plan, options, gate, paths, style, |event| monitor.read(event))
}
