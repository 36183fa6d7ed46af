//! What a person reads while runs go on, and when they end.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressStyle};

use super::explain::{self, clip, shown};
use super::recordings::Recordings;
use super::variables::Variables;
use super::{WriteError, print};
use crate::outcome::{FailureKind, Status};
use crate::session::Progress;
use crate::suite::{
    Conclusion, Gate, PassRate, RunEvent, RunId, RunResult, ScenarioKind, Summary, Tally,
};

const INDENT: &str = "      ";
const SPINNER_TICK: Duration = Duration::from_millis(200);
/// How much of the bot's words a live line shows.
const LIVE_CHARS: usize = 200;

/// What the user asked to see.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Style {
    /// Standard output is for result lines, so people read standard error.
    pub(crate) json: bool,
    /// A line for each turn and check, as it happens.
    pub(crate) verbose: bool,
    /// Another report sums the runs up, so each is shown only if `verbose`.
    pub(crate) is_summed_up: bool,
}

impl Style {
    /// Prints `lines` where people read them.
    pub(super) fn print(self, lines: &[String]) -> Result<(), WriteError> {
        let text = lines.join("\n") + "\n";
        match self.json {
            true => print(anstream::stderr().lock(), &text),
            false => print(anstream::stdout().lock(), &text),
        }
    }
}

/// Prints a warning, which may span lines, to standard error.
pub(crate) fn warn(text: &str) {
    remark(&format!("warning: {}\n", text.trim_end()));
}

/// A line on standard error. One that cannot be shown changes no result.
pub(crate) fn remark(line: &str) {
    let _ = print(anstream::stderr().lock(), &format!("{line}\n"));
}

/// A note on standard error, which may come from any thread while a live line is drawn.
pub(crate) fn interject(line: &str) {
    let erase_live_line = if io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
    remark(&format!("{erase_live_line}voxcheck: {}", shown(line)));
}

/// A line on standard output.
pub(crate) fn print_line(line: &str) -> Result<(), WriteError> {
    print(anstream::stdout().lock(), &format!("{line}\n"))
}

pub(super) struct Terminal {
    style: Style,
    places: Vec<(&'static str, PathBuf)>,
    spinner: ProgressBar,
    several_bots: bool,
    concurrent: bool,
    stand_ins: HashSet<String>,
    /// What went wrong in each run that did not pass, kept for the end.
    failures: BTreeMap<usize, Vec<String>>,
    unsure: usize,
    untrusted: usize,
    invalid: usize,
    variables: Variables,
    /// Where there are too many recordings to show each in full.
    recordings: Option<Recordings>,
}

impl Terminal {
    pub(super) fn new(style: Style, places: Vec<(&'static str, PathBuf)>) -> Self {
        Self {
            style,
            places,
            spinner: ProgressBar::hidden(),
            several_bots: false,
            concurrent: false,
            stand_ins: HashSet::new(),
            failures: BTreeMap::new(),
            unsure: 0,
            untrusted: 0,
            invalid: 0,
            variables: Variables::default(),
            recordings: None,
        }
    }

    /// Runs `write` with the live line out of its way.
    pub(super) fn suspended<T>(&self, write: impl FnOnce() -> T) -> T {
        self.spinner.suspend(write)
    }

    pub(super) fn read(&mut self, runs: &[RunId], event: &RunEvent) -> Result<(), WriteError> {
        let lines = match event {
            RunEvent::Planned { runs, concurrency } => self.planned(runs, *concurrency),
            RunEvent::Started { run } => self.started(&runs[*run]),
            RunEvent::Progress { run, progress } => self.progress(&runs[*run], progress),
            RunEvent::Finished { run, result } => self.finished(*run, &runs[*run], result),
            RunEvent::Ended(summary) => self.ended(runs, summary),
        };
        let is_detail = self.style.verbose && !matches!(event, RunEvent::Ended(_));
        if lines.is_empty() || (self.style.is_summed_up && !is_detail) {
            return Ok(());
        }
        self.suspended(|| self.style.print(&lines))
    }

    fn name(&self, id: &RunId) -> String {
        match self.several_bots {
            true => format!("{}  {}", shown(&id.label), explain::title(id)),
            false => explain::title(id),
        }
    }

    fn planned(&mut self, runs: &[RunId], concurrency: usize) -> Vec<String> {
        let bots: HashSet<_> = runs.iter().map(|id| &id.label).collect();
        let at_once = concurrency.min(runs.len());
        (self.several_bots, self.concurrent) = (bots.len() > 1, at_once > 1);
        if io::stderr().is_terminal() {
            let style =
                ProgressStyle::with_template("{spinner} {pos}/{len} done  {elapsed}  {wide_msg}");
            self.spinner =
                ProgressBar::new(runs.len() as u64).with_style(style.expect("a valid template"));
            self.spinner.enable_steady_tick(SPINNER_TICK);
        }
        if let Some(id) = runs.first().filter(|id| id.kind == ScenarioKind::Recording) {
            self.recordings = (runs.len() > 1).then(Recordings::default);
            return vec![format!(
                "{} against {}",
                count(runs.len(), "recording"),
                shown(&id.label)
            )];
        }
        let against = match runs.first() {
            Some(id) if !self.several_bots => shown(&id.label),
            _ => format!("{} bots", bots.len()),
        };
        let pace = if self.concurrent { format!(", {at_once} at a time") } else { String::new() };
        vec![format!("{} against {against}{pace}", count(runs.len(), "run"))]
    }

    fn started(&self, id: &RunId) -> Vec<String> {
        self.spinner.set_message(self.name(id));
        self.style.verbose.then(|| format!("START {}", self.name(id))).into_iter().collect()
    }

    fn progress(&mut self, id: &RunId, progress: &Progress) -> Vec<String> {
        let live = |text: &str| clip(text, LIVE_CHARS);
        let line = match progress {
            Progress::StandIn(text) => {
                let first = self.stand_ins.insert(text.clone());
                return first.then(|| format!("note: {}", shown(text))).into_iter().collect();
            }
            Progress::Listening(address) => {
                return vec![format!("waiting for the bot to connect to {}", shown(address))];
            }
            Progress::Briefed { .. } if id.attempt > 1 => return Vec::new(),
            Progress::Briefed { user, judge, goal } => {
                let lines = [("user", user), ("judge", judge), ("goal", goal)];
                return lines.map(|(what, text)| format!("{what:<5} {}", shown(text))).into();
            }
            Progress::Connected => "connected".to_owned(),
            Progress::Turn { index, input: None } => format!("turn {index}: listening"),
            Progress::Turn { index, input: Some(text) } => {
                format!("turn {index}: \"{}\"", live(text))
            }
            Progress::Said(text) => format!("  caller: {}", live(text)),
            Progress::Heard(text) => format!("  bot: {}", live(text)),
            Progress::Checked { expectation, .. } if expectation.passed => {
                let judged = expectation.judgements.last().map(explain::judgement);
                let detail = judged.unwrap_or_else(|| live(&expectation.matched));
                format!("  ok {}  {detail}", expectation.event_name).trim_end().to_owned()
            }
            // The failure itself follows.
            Progress::Checked { .. } => return Vec::new(),
            Progress::Failed(failure) => format!("  {}", explain::headline(failure)),
        };
        self.spinner.set_message(format!("{}  {}", self.name(id), line.trim_start()));
        match (self.style.verbose, self.concurrent) {
            (false, _) => Vec::new(),
            (true, false) => vec![format!("{INDENT}{line}")],
            (true, true) => vec![format!("{INDENT}[{}] {line}", self.name(id))],
        }
    }

    fn finished(&mut self, run: usize, id: &RunId, result: &RunResult) -> Vec<String> {
        let outcome = &result.outcome;
        self.spinner.inc(1);
        self.variables.add(&id.variables, outcome.status());
        self.unsure += usize::from(outcome.unsure());
        self.untrusted += usize::from(!outcome.clock.trusted);
        let heading = format!("{} {}", badge(outcome.status()), self.name(id));
        let detail = match (&outcome.skipped, explain::deciding_failure(outcome)) {
            (Some(why), _) => format!("  {}", shown(why)),
            (None, Some(failure)) => {
                let lines = explain::failures(result).into_iter().map(indented);
                self.failures.insert(run, [heading.clone()].into_iter().chain(lines).collect());
                format!("  {}", failure.kind)
            }
            (None, None) => String::new(),
        };
        let time = seconds(Duration::from_millis(result.duration_ms));
        let cautions =
            explain::cautions(outcome).into_iter().map(|line| paint(AnsiColor::Yellow, &line));
        let invalid = result
            .invalid
            .iter()
            .map(|why| format!("an invalid call was made again: {}", shown(why)));
        self.invalid += result.invalid.len()
            + usize::from(outcome.failures.iter().any(|it| it.kind == FailureKind::InvalidCaller));
        let mut timings = explain::timings(outcome);
        if let Some(recordings) = &mut self.recordings {
            recordings.add(run, outcome);
            self.failures.retain(|run, _| recordings.worst_runs().any(|it| it == *run));
            timings.retain(|_| self.style.verbose);
        }
        let notes = invalid.chain(timings).chain(cautions).map(indented);
        [format!("{heading} ({time}){detail}")].into_iter().chain(notes).collect()
    }

    fn ended(&mut self, runs: &[RunId], summary: &Summary) -> Vec<String> {
        self.spinner.finish_and_clear();
        let mut lines = Vec::new();
        let worst = self.recordings.iter().flat_map(Recordings::worst_runs);
        let worst = Vec::from_iter(worst.filter_map(|run| self.failures.remove(&run)));
        for failure in worst.into_iter().chain(std::mem::take(&mut self.failures).into_values()) {
            lines.push(String::new());
            lines.extend(failure);
        }
        lines.extend(self.recordings.iter_mut().flat_map(Recordings::lines));
        if summary.pairs.len() < runs.len() {
            lines.extend([String::new(), "Pass rates:".to_owned()]);
            for (first, tally) in &summary.pairs {
                let name = self.name(&RunId { attempts: 1, ..runs[*first].clone() });
                lines.push(format!("{:>16}  {name}{}", rate(tally), outside_the_rate(tally)));
                if runs[*first].kind == ScenarioKind::Simulation {
                    lines.extend(reliability(tally).map(|line| format!("{:>16}  {line}", "")));
                }
            }
        }
        lines.extend(self.by_variable());
        lines.extend([String::new(), self.totals(summary)]);
        lines.extend(conclusion(summary));
        let places = self
            .places
            .iter()
            .map(|(what, dir)| format!("{what}: {}", shown(&dir.to_string_lossy())));
        lines.extend(places);
        lines
    }

    /// Only where something failed, since the rest is then all that there is to say.
    fn by_variable(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for group in self.variables.groups() {
            if group.values.iter().any(|(_, tally)| tally.failed > 0) {
                lines.extend([String::new(), format!("By {}:", shown(group.name))]);
                let line = |(value, tally): &(&str, Tally)| {
                    format!("{:>16}  {}", rate(tally), clip(value, LIVE_CHARS))
                };
                lines.extend(group.values.iter().map(line));
            }
        }
        let only = self.variables.fails_only_with();
        lines.extend(only.map(|values| format!("\nIt fails only with {}", shown(&values))));
        lines
    }

    fn totals(&self, summary: &Summary) -> String {
        let Tally { passed, failed, errors, skipped, not_run } = summary.total;
        let mut parts = vec![format!("{passed} passed")];
        let others = [
            (failed, "failed"),
            (errors, "undecided"),
            (skipped, "skipped"),
            (not_run, "not run"),
            (self.invalid, "set aside for the simulated caller's fault"),
            (self.unsure, "with an unsure verdict"),
            (self.untrusted, "with an untrusted clock"),
        ];
        parts.extend(others.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")));
        let color = match summary.conclusion {
            Conclusion::Passed if failed == 0 => AnsiColor::Green,
            Conclusion::Failed => AnsiColor::Red,
            _ => AnsiColor::Yellow,
        };
        paint(color, &format!("{} ({})", parts.join(", "), seconds(summary.duration)))
    }
}

/// What the counts alone do not say of the exit code.
fn conclusion(summary: &Summary) -> Option<String> {
    match (summary.conclusion, summary.gate) {
        (Conclusion::Interrupted, _) => Some("interrupted before every run had ended".into()),
        (Conclusion::NothingRan, _) => Some("every run was skipped, so nothing was checked".into()),
        (Conclusion::Passed, Gate::AtLeast(PassRate(least))) => {
            Some(format!("the minimum pass rate of {least} was met"))
        }
        (Conclusion::Failed, Gate::AtLeast(PassRate(least))) => {
            Some(format!("below the minimum pass rate of {least}"))
        }
        _ => None,
    }
}

/// Rounds down, so that only a clean sweep reads as 100%.
fn rate(tally: &Tally) -> String {
    match (100 * tally.passed).checked_div(tally.decided()) {
        Some(percent) => format!("{}/{} ({percent}%)", tally.passed, tally.decided()),
        None => "none".to_owned(),
    }
}

/// How far the rate may be off, and the chance that several calls in a row all pass.
fn reliability(tally: &Tally) -> Option<String> {
    let (low, high) = tally.interval()?;
    let power = |k| Some(format!(", pass^{k} {:.2}", tally.pass_power(k)?));
    let powers: String = [2, 3, 5, 10].into_iter().filter_map(power).collect();
    Some(format!("95% interval {:.0}% to {:.0}%{powers}", 100.0 * low, 100.0 * high))
}

fn outside_the_rate(tally: &Tally) -> String {
    let counts =
        [(tally.errors, "undecided"), (tally.skipped, "skipped"), (tally.not_run, "not run")];
    counts.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!(", {n} {what}")).collect()
}

pub(super) fn badge(status: Status) -> String {
    match status {
        Status::Passed => paint(AnsiColor::Green, "PASS "),
        Status::Failed => paint(AnsiColor::Red, "FAIL "),
        Status::Error => paint(AnsiColor::Magenta, "ERROR"),
        Status::Skipped => paint(AnsiColor::Yellow, "SKIP "),
    }
}

pub(crate) fn paint(color: AnsiColor, text: &str) -> String {
    let style = color.on_default().bold();
    format!("{style}{text}{style:#}")
}

pub(super) fn indented(line: String) -> String {
    format!("{INDENT}{line}")
}

fn seconds(duration: Duration) -> String {
    format!("{:.1} s", duration.as_secs_f64())
}

pub(super) fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}
