//! `--daemon`, `--check` and `--metrics-file`: where a plan's calls are placed, and who hears how
//! it ended.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::engine_flags::EngineFlags;
use super::{Exit, Refusal};
use crate::daemon::{BenchFigures, Client, ClientError, Ending, EngineWishes, PlanRequest};
use crate::outcome::EngineNames;
use crate::report::metrics::{CheckResult, MetricsFile, RunDigest, check_name};
use crate::report::{self, BenchReport, PlanEnding};
use crate::suite::{CallOptions, Conclusion, Plan, RunEvent};
use crate::text::printable;

/// Keeps a bench's ending within what the daemon takes.
const MOST_CALLS_IN_HISTOGRAMS: usize = 10_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Monitoring")]
pub(super) struct MonitorFlags {
    /// Has the `voxcheck serve` at this socket place the calls, with its models
    #[arg(long, env = "VOXCHECK_DAEMON", value_name = "SOCKET")]
    daemon: Option<std::ffi::OsString>,
    /// The name that history and metrics file this under
    #[arg(long, env = "VOXCHECK_CHECK", value_name = "NAME", value_parser = check_name)]
    check: Option<String>,
    /// Adds the result to a .prom file, for Prometheus's node exporter
    #[arg(long, value_name = "FILE")]
    metrics_file: Option<PathBuf>,
}

pub(super) struct Monitor {
    client: Option<Arc<Client>>,
    check: Option<String>,
    wishes: EngineWishes,
    /// With the check's name in it.
    file: Option<(MetricsFile, String)>,
    is_warmup: bool,
    runs: Vec<RunDigest>,
    ending: Ending,
}

impl Monitor {
    pub(super) fn new(flags: &MonitorFlags, engines: &EngineFlags) -> Result<Self, Refusal> {
        let socket = flags.daemon.as_ref().filter(|socket| !socket.is_empty());
        let client = socket.map(|socket| Client::new(socket.into())).transpose()?;
        let idle = engines.idle_with_daemon();
        if client.is_some() && !idle.is_empty() {
            report::remark(&format!("note: the daemon's own settings replace {}", idle.join(", ")));
        }
        let file = flags.metrics_file.as_ref().map(|path| {
            let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            MetricsFile::new(path).map(|file| (file, flags.check.clone().unwrap_or_else(stem)))
        });
        let mut monitor = Self {
            client: client.map(Arc::new),
            check: flags.check.clone(),
            wishes: engines.wishes(),
            file: None,
            is_warmup: false,
            runs: Vec::new(),
            ending: Ending::new(Conclusion::Undecided, None),
        };
        match file.transpose() {
            Ok(file) => monitor.file = file,
            Err(error) => return Err(monitor.refused(Refusal::usage(error))),
        }
        Ok(monitor)
    }

    /// Runs `command`, and passes on how it ended, even if that was before its first call.
    pub(super) fn watch(
        mut self,
        command: impl FnOnce(&mut Self) -> Result<Exit, Refusal>,
    ) -> Result<Exit, Refusal> {
        let began = Instant::now();
        let exit = command(&mut self).map_err(|refusal| self.refused(refusal));
        if exit.is_ok() {
            self.tell_daemon();
        }
        let Some((file, check)) = &self.file else { return exit };
        let added = file.add(&CheckResult {
            check,
            conclusion: self.ending.conclusion,
            ended_at: jiff::Timestamp::now(),
            duration: began.elapsed(),
            runs: &self.runs,
        });
        match (added, exit) {
            (Err(error), Ok(Exit::Passed)) => Err(error.into()),
            (added, exit) => {
                added.unwrap_or_else(|error| report::warn(&error.to_string()));
                exit
            }
        }
    }

    /// Finds what would stop `plan`, and waits for its turn at the daemon if there is one.
    pub(super) fn admit(&self, options: CallOptions, plan: &Plan) -> Result<CallOptions, Refusal> {
        self.enter(options, plan, false)
    }

    /// The same, for a plan that nothing may run beside.
    pub(super) fn admit_alone(
        &self,
        options: CallOptions,
        plan: &Plan,
    ) -> Result<CallOptions, Refusal> {
        self.enter(options, plan, true)
    }

    fn enter(
        &self,
        mut options: CallOptions,
        plan: &Plan,
        alone: bool,
    ) -> Result<CallOptions, Refusal> {
        let sent = options.clone();
        options.remote = self.client.clone().map(|client| client as _);
        options.check(plan)?;
        if let Some(client) = &self.client {
            client.open(PlanRequest {
                check: self.check.clone(),
                scenarios: plan.scenarios(),
                files: Default::default(),
                options: sent,
                engines: self.wishes,
                concurrency: plan.width(),
                alone,
            })?;
        }
        Ok(options)
    }

    /// The engines that the daemon has for the plan's first scenario.
    pub(super) fn remote_engines(&self) -> Option<EngineNames> {
        self.client.as_ref()?.first_engines()
    }

    /// Warm-up calls count in no history or metric.
    pub(super) fn set_warmup(&mut self, is_warmup: bool) {
        self.is_warmup = is_warmup;
        self.ending.reason = None;
        self.client.iter().for_each(|client| client.set_warmup(is_warmup));
    }

    pub(super) fn read(&mut self, event: &RunEvent) {
        match event {
            RunEvent::Finished { result, .. } => {
                if self.ending.reason.is_none() {
                    self.ending.reason = report::reason_line(&result.outcome);
                }
                if self.file.is_some() && !self.is_warmup {
                    self.runs.push(RunDigest::new(&result.outcome));
                }
            }
            RunEvent::Ended(summary) => {
                self.ending.conclusion = summary.conclusion;
                (self.ending.gate, self.ending.not_run) = (summary.gate, summary.total.not_run);
            }
            _ => {}
        }
    }

    /// A bench concludes from more than its runs.
    pub(super) fn read_bench(&mut self, report: &BenchReport) {
        let PlanEnding { conclusion, bench, .. } = report.ending();
        let calls = &report.measurements.calls;
        let calls =
            if calls.len() <= MOST_CALLS_IN_HISTOGRAMS { calls.clone() } else { Vec::new() };
        self.ending.conclusion = conclusion;
        self.ending.bench = bench.map(|summary| BenchFigures { summary, calls });
    }

    fn refused(&mut self, refusal: Refusal) -> Refusal {
        let plain = anstream::adapter::strip_str(refusal.message()).to_string();
        // The later lines of a scenario's error quote its file.
        let lines = Vec::from_iter(plain.lines().take(2).map(|line| printable(line.trim())));
        self.ending = Ending::new(Conclusion::Undecided, Some(lines.join(" ")));
        self.tell_daemon();
        refusal
    }

    fn tell_daemon(&self) {
        let Some(client) = &self.client else { return };
        if let Err(error) = client.end(self.check.as_deref(), &self.ending) {
            report::warn(&format!("the daemon did not note how this ended: {error}"));
        }
    }
}

impl From<ClientError> for Refusal {
    fn from(error: ClientError) -> Self {
        if error.is_usage() { Self::usage(error) } else { Self::undecided(error) }
    }
}
