//! The flags that `run`, `suite`, `replay` and `demo` share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Refusal;
use super::phone_flags::PhoneFlags;
use crate::redact::{Redaction, Rule};
use crate::report::{self, FolderError, ForeignFile, RunFolder, Style, WriteError};
use crate::scenario::{Modality, Plot, Scenario, WireKind};
use crate::suite::{CallOptions, Gate, PassRate, Plan, PreflightError, Shard};
use crate::text;

const MAX_SECRETS_FILE_BYTES: u64 = 64 * 1024;
/// No wait is longer than a day, which keeps every deadline within the clock's range.
const MAX_WAIT_SECONDS: u64 = 24 * 60 * 60;

/// What is shown and saved.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputFlags {
    /// The run folder: report.html, results.jsonl, junit.xml, and each call's timeline and audio
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    /// Replaces an earlier run in the run folder
    #[arg(long)]
    pub(super) overwrite: bool,
    /// Prints a line of JSON for each run, or a bench's summary; progress goes to standard error
    #[arg(long)]
    json: bool,
    /// Prints each turn and check as it happens
    #[arg(short, long)]
    verbose: bool,
}

impl OutputFlags {
    pub(super) fn style(&self) -> Style {
        Style { json: self.json, verbose: self.verbose, is_summed_up: false }
    }

    pub(super) fn check(&self) -> Result<(), Refusal> {
        if self.overwrite && self.out.is_none() {
            return Err(Refusal::usage("--overwrite has no effect without --out; leave it out"));
        }
        Ok(())
    }

    /// The folder that `--out` names.
    pub(super) fn folder(&self) -> Result<Option<RunFolder>, FolderError> {
        self.out.as_deref().map(|dir| RunFolder::claim(dir, self.overwrite)).transpose()
    }
}

/// What counts as a pass.
#[derive(clap::Args)]
#[command(next_help_heading = "Verdict")]
pub(super) struct VerdictFlags {
    #[command(flatten)]
    unsure: UnsureFlag,
    /// Passes if this share of runs does (0.9 or 90%); with repeats, for each bot and scenario
    #[arg(long, value_name = "RATE")]
    min_pass_rate: Option<PassRate>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Verdict")]
pub(super) struct UnsureFlag {
    /// What to do with a pass that the judge is unsure of
    #[arg(long, value_enum, default_value_t = Unsure::Fail)]
    unsure: Unsure,
}

impl UnsureFlag {
    pub(super) fn fails(&self) -> bool {
        self.unsure == Unsure::Fail
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Unsure {
    /// Count the run as undecided
    Fail,
    /// Accept it, and mark it in every report
    #[value(alias = "mark")]
    Pass,
}

impl VerdictFlags {
    pub(super) fn fail_when_unsure(&self) -> bool {
        self.unsure.fails()
    }

    pub(super) fn gate(&self) -> Gate {
        self.min_pass_rate.map_or(Gate::AllPass, Gate::AtLeast)
    }
}

/// How a bot is reached, and how long it is waited for.
#[derive(clap::Args)]
#[command(next_help_heading = "Calls")]
pub(super) struct ConnectionFlags {
    /// How long a check without `within_ms` waits
    #[arg(short, long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// How long a connected bot has to say that it is ready, or a call may ring
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    bot_ready_timeout: Duration,
    /// How long the bot has to accept the connection [default: 5, or 60 if it has yet to start]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(super) connect_timeout: Option<Duration>,
    /// How long the bot must stay quiet for its reply to be over
    #[arg(long, value_name = "MS", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u64).range(..=MAX_WAIT_SECONDS * 1000))]
    settle_ms: u64,
    /// A header for the request that opens the call; it is never shown or saved
    // Taken as plain text, since clap repeats a value that it refuses.
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// A file of such headers, one on each line
    #[arg(long, value_name = "FILE")]
    header_file: Vec<PathBuf>,
    /// The protocol that the bot speaks, unless a sip: URL or an entry in a manifest names one
    #[arg(long, default_value_t, value_parser = wire_parser())]
    pub(super) wire: WireKind,
    /// A custom parameter, on a wire that has them; it is never shown or saved
    #[arg(long, value_name = "NAME=VALUE")]
    parameter: Vec<String>,
    /// A file of such parameters, one on each line
    #[arg(long, value_name = "FILE")]
    parameter_file: Vec<PathBuf>,
    #[command(flatten)]
    redact: RedactFlag,
    #[command(flatten)]
    phone: PhoneFlags,
}

#[derive(clap::Args)]
pub(super) struct RedactFlag {
    /// Masks card, phone, email, digits, or what a pattern matches, in all that is saved of a call
    #[arg(long, value_name = "KINDS|PATTERN", value_parser = redaction)]
    redact: Vec<Redaction>,
}

impl RedactFlag {
    pub(super) fn redaction(&self) -> Redaction {
        Redaction(self.redact.iter().flat_map(|given| given.0.clone()).collect())
    }
}

fn redaction(text: &str) -> Result<Redaction, String> {
    Rule::list(text).map(Redaction)
}

/// Reads `--wire`.
pub(super) fn wire_parser() -> impl TypedValueParser<Value = WireKind> {
    PossibleValuesParser::new(WireKind::ALL.iter().map(|wire| wire.name())).try_map(|name| {
        let named = WireKind::ALL.iter().find(|wire| wire.name().eq_ignore_ascii_case(&name));
        named.copied().ok_or("there is no such wire")
    })
}

/// Which calls are made, and how.
#[derive(clap::Args)]
#[command(next_help_heading = "Calls")]
pub(super) struct CallFlags {
    /// Seeds a simulated caller's first run; each further run takes the next number [default: random]
    #[arg(long, value_name = "N")]
    pub(super) seed: Option<u32>,
    /// Makes only the I-th of N equal shares of the runs; `auto` asks Slurm or Kubernetes
    #[arg(long, value_name = "I/N")]
    pub(super) shard: Option<Shard>,
    /// Also saves the audio of each spoken call as NAME.wav, with the other recordings
    #[arg(short, long)]
    pub(super) audio: bool,
    /// Also saves NAME.debug.log, with every event and verdict
    #[arg(short, long)]
    pub(super) debug: bool,
    #[command(flatten)]
    pub(super) connection: ConnectionFlags,
}

impl ConnectionFlags {
    /// Call this before anything that repeats an argument: a header typed without quotes leaves
    /// its value among the paths.
    pub(super) fn options(&self) -> Result<CallOptions, Refusal> {
        Ok(CallOptions {
            headers: HEADERS.read(&self.header_file, &self.header)?,
            parameters: PARAMETERS.read(&self.parameter_file, &self.parameter)?,
            phone: self.phone.options()?,
            redact: self.redact.redaction(),
            connect_timeout: self.connect_timeout,
            ready_timeout: Some(self.bot_ready_timeout),
            default_timeout: Some(self.timeout),
            settle: Some(Duration::from_millis(self.settle_ms)),
            ..CallOptions::default()
        })
    }
}

impl CallFlags {
    /// This shard's share of `plan`, which must hold something to run. The flags are held against the
    /// whole plan, since every shard is given the same ones.
    pub(super) fn share_of(&self, mut plan: Plan, why_empty: &str) -> Result<Plan, Refusal> {
        if plan.is_empty() {
            return Err(Refusal::usage(format!("nothing to run: {why_empty}")));
        }
        let scenarios = plan.scenarios();
        if self.seed.is_some() && !scenarios.iter().any(|it| matches!(it.plot, Plot::Simulation(_)))
        {
            return Err(Refusal::usage("--seed has no effect without a simulation; leave it out"));
        }
        let is_spoken =
            |it: &Arc<Scenario>| [it.user.modality, it.judge.modality].contains(&Modality::Audio);
        if self.audio && !scenarios.iter().any(is_spoken) {
            report::remark("note: no scenario is in audio, so --audio saves nothing");
        }
        plan.redact(&self.connection.redact.redaction());
        if let Some(shard) = self.shard {
            plan.keep_shard(shard);
            if plan.is_empty() {
                let message = format!("nothing to run: shard {shard} is empty; use fewer shards");
                return Err(Refusal::usage(message));
            }
        }
        Ok(plan)
    }
}

/// Refuses a URL that was typed where a file belongs, since a file's error quotes its path.
pub(super) fn refuse_urls(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Refusal> {
    let is_url = |path: &Path| {
        let text = path.to_string_lossy();
        let names_wire = WireKind::default().implied_by(&text).unless_default().is_some();
        (text.contains("://") || (text.contains(':') && names_wire)) && !path.exists()
    };
    if paths.into_iter().any(|path| is_url(path.as_ref())) {
        return Err(Refusal::usage("a URL stands where a file belongs; put --bot-url before it"));
    }
    Ok(())
}

fn seconds(text: &str) -> Result<Duration, String> {
    match text.parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= MAX_WAIT_SECONDS as f64 => {
            Ok(Duration::from_secs_f64(seconds))
        }
        _ => Err(format!("write a number of seconds, above 0 and at most {MAX_WAIT_SECONDS}")),
    }
}

/// The name is held to a plain form, since whatever stands before a colon may be a secret too.
fn header(text: &str) -> Option<(String, String)> {
    let (name, value) = text.split_once(':')?;
    let (name, value) = (name.trim(), value.trim());
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    (plain && !name.is_empty() && !value.is_empty()).then(|| (name.to_owned(), value.to_owned()))
}

fn parameter(text: &str) -> Option<(String, String)> {
    let (name, value) = text.split_once('=')?;
    (!name.trim().is_empty()).then(|| (name.trim().to_owned(), value.trim().to_owned()))
}

/// A kind of named values that may be secrets, so that no refusal quotes one.
struct Secrets {
    noun: &'static str,
    form: &'static str,
    parse: fn(&str) -> Option<(String, String)>,
}

const HEADERS: Secrets = Secrets { noun: "header", form: "Name: value", parse: header };
const PARAMETERS: Secrets = Secrets { noun: "parameter", form: "name=value", parse: parameter };

impl Secrets {
    /// Those of `files`, then those that were typed.
    fn read(&self, files: &[PathBuf], typed: &[String]) -> Result<Vec<(String, String)>, Refusal> {
        let Self { noun, form, parse } = self;
        let mut values = Vec::new();
        for file in files {
            values.extend(self.read_file(file)?);
        }
        for text in typed {
            let wrong = || Refusal::usage(format!("write each --{noun} as '{form}', in quotes"));
            values.push(parse(text).ok_or_else(wrong)?);
        }
        Ok(values)
    }

    fn read_file(&self, file: &Path) -> Result<Vec<(String, String)>, Refusal> {
        let Self { noun, form, parse } = self;
        let text = text::read_file(file, MAX_SECRETS_FILE_BYTES).map_err(|error| {
            Refusal::usage(format!("cannot read the {noun} file {file:?}: {error}"))
        })?;
        let lines = (1..).zip(text.lines().map(str::trim));
        let values = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let wrong = |number| {
            let file = text::printable(&file.to_string_lossy());
            Refusal::usage(format!("{file}:{number}: write each {noun} as `{form}`"))
        };
        values.map(|(number, line)| parse(line).ok_or_else(|| wrong(number))).collect()
    }
}

impl From<PreflightError> for Refusal {
    fn from(error: PreflightError) -> Self {
        match error {
            PreflightError::Address(error) => Self::usage(error),
            PreflightError::IdleParameters | PreflightError::IdleHeaders => Self::usage(error),
            PreflightError::Engine(error) => error.into(),
        }
    }
}

impl From<FolderError> for Refusal {
    fn from(error: FolderError) -> Self {
        match error {
            FolderError::Write(error) => error.into(),
            FolderError::Taken(_) | FolderError::Busy(_) | FolderError::Foreign(_) => {
                Self::usage(error)
            }
        }
    }
}

impl From<ForeignFile> for Refusal {
    fn from(error: ForeignFile) -> Self {
        Self::usage(error)
    }
}

impl From<WriteError> for Refusal {
    fn from(error: WriteError) -> Self {
        Self::undecided(error)
    }
}
