//! `--daemon`, `--check` and `--metrics-file`: where a plan's calls are placed, and who hears how
//! it ended.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::engine_flags::{EngineFlags, refuse_daemons_settings};
use super::typed_flags::TypedFlags;
use super::{Exit, Refusal, signals};
use crate::daemon::{BenchFigures, Client, ClientError, EngineChoices, PlanRequest, PlanResult};
use crate::outcome::EngineNames;
use crate::report::metrics::{CheckResult, MetricsFile, RunDigest, check_name};
use crate::report::{self, BenchReport, PlanEnding, WriteError};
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
    choices: EngineChoices,
    /// The metrics file, and the check's name in it.
    file: Option<(MetricsFile, String)>,
    /// What is wrong with the flags. [`Self::watch`] passes that on like any other early end.
    refusal: Option<Refusal>,
    is_warmup: bool,
    runs: Vec<RunDigest>,
    result: PlanResult,
}

impl Monitor {
    pub(super) fn new(
        flags: &MonitorFlags,
        engines: &EngineFlags,
        typed: &TypedFlags,
    ) -> Result<Self, Refusal> {
        let socket = flags.daemon.as_ref().filter(|socket| !socket.is_empty());
        if socket.is_none() && flags.metrics_file.is_none() {
            typed.refuse(&["check"], "without --daemon or --metrics-file")?;
        }
        let client = socket.map(|socket| Client::new(socket.into())).transpose()?;
        let file = flags.metrics_file.as_ref().map(|path| {
            let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            MetricsFile::new(path).map(|file| (file, flags.check.clone().unwrap_or_else(stem)))
        });
        let mut monitor = Self {
            client: client.map(Arc::new),
            check: flags.check.clone(),
            choices: engines.choices(),
            file: None,
            refusal: socket.and_then(|_| refuse_daemons_settings(typed).err()),
            is_warmup: false,
            runs: Vec::new(),
            result: PlanResult::new(Conclusion::Undecided, None),
        };
        match file.transpose() {
            Ok(file) => monitor.file = file,
            Err(error) => monitor.refusal = Some(Refusal::usage(error)),
        }
        Ok(monitor)
    }

    /// Runs `command`, and passes on how it ended, even if that was before its first call.
    pub(super) fn watch(
        mut self,
        command: impl FnOnce(&mut Self) -> Result<Exit, Refusal>,
    ) -> Result<Exit, Refusal> {
        let began = Instant::now();
        let mut exit = self.refusal.take().map_or_else(|| command(&mut self), Err);
        self.agree_with(&exit);
        // The file goes first: failing to write it changes the exit code, which the daemon must hear.
        if let Err(error) = self.add_to_file(began.elapsed()) {
            match exit {
                Ok(Exit::Passed) => exit = Err(error.into()),
                _ => report::warn(&error.to_string()),
            }
            self.agree_with(&exit);
        }
        self.tell_daemon();
        exit
    }

    /// Makes the result that is passed on say what the command's exit code says.
    fn agree_with(&mut self, exit: &Result<Exit, Refusal>) {
        match exit {
            Ok(exit) if *exit == self.result.conclusion.into() => {}
            Ok(Exit::Passed) => self.result.conclusion = Conclusion::Passed,
            Ok(Exit::Failed) => self.result.conclusion = Conclusion::Failed,
            Ok(Exit::Usage | Exit::Undecided) => self.result.conclusion = Conclusion::Undecided,
            Err(refusal) => {
                let plain = anstream::adapter::strip_str(refusal.message()).to_string();
                // The later lines of a scenario's error quote its file.
                let lines = Vec::from_iter(plain.lines().take(2).map(|it| printable(it.trim())));
                self.result = PlanResult::new(Conclusion::Undecided, Some(lines.join(" ")));
            }
        }
    }

    fn add_to_file(&self, duration: Duration) -> Result<(), WriteError> {
        let Some((file, check)) = &self.file else { return Ok(()) };
        let (conclusion, ended_at) = (self.result.conclusion, jiff::Timestamp::now());
        file.add(&CheckResult { check, conclusion, ended_at, duration, runs: &self.runs })
    }

    /// Finds what would stop `plan`, and waits for its turn at the daemon if there is one.
    pub(super) fn admit(&self, options: CallOptions, plan: &Plan) -> Result<CallOptions, Refusal> {
        self.enter(options, plan, false)
    }

    /// As [`Self::admit`], for a plan that nothing may run beside.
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
            let interrupted = signals::interruption().map_err(Refusal::undecided)?;
            let request = PlanRequest {
                check: self.check.clone(),
                scenarios: plan.scenarios(),
                files: Default::default(),
                options: sent,
                engines: self.choices,
                concurrency: plan.width(),
                alone,
            };
            client.open(request, &interrupted)?;
        }
        Ok(options)
    }

    /// The engines that the daemon has for the plan's first scenario.
    pub(super) fn has_daemon(&self) -> bool {
        self.client.is_some()
    }

    pub(super) fn remote_engines(&self) -> Option<EngineNames> {
        self.client.as_ref()?.first_engines()
    }

    /// Warm-up calls count in no history or metric.
    pub(super) fn set_warmup(&mut self, is_warmup: bool) {
        self.is_warmup = is_warmup;
        self.result.reason = None;
        self.client.iter().for_each(|client| client.set_warmup(is_warmup));
    }

    pub(super) fn read(&mut self, event: &RunEvent) {
        match event {
            RunEvent::Finished { result, .. } => {
                if self.result.reason.is_none() {
                    self.result.reason = report::reason_line(&result.outcome);
                }
                if self.file.is_some() && !self.is_warmup {
                    self.runs.push(RunDigest::new(&result.outcome));
                }
            }
            RunEvent::Ended(summary) => {
                self.result.conclusion = summary.conclusion;
                (self.result.gate, self.result.not_run) = (summary.gate, summary.total.not_run);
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
        self.result.conclusion = conclusion;
        self.result.bench = bench.map(|summary| BenchFigures { summary, calls });
    }

    fn tell_daemon(&self) {
        let Some(client) = &self.client else { return };
        if let Err(error) = client.end(self.check.as_deref(), &self.result) {
            report::warn(&format!("the daemon did not note how this ended: {error}"));
        }
    }
}

impl From<ClientError> for Refusal {
    fn from(error: ClientError) -> Self {
        if error.is_usage() { Self::usage(error) } else { Self::undecided(error) }
    }
}
