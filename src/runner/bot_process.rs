//! A spawned bot: its command, its log, and its certain end.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

use crate::scenario::RunnerBody;

/// How long a bot has to exit once it is asked to.
const GRACE: Duration = Duration::from_secs(10);
const TAIL_LINES: usize = 20;
const TAIL_BYTES: u64 = 8 * 1024;

/// Kills its process group when its input closes, which is when voxcheck ends in any way at all:
/// no handler of ours runs on SIGKILL, or on an abort inside an engine.
const GUARD: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";

/// A `spawn` command, split into words before anything is filled in, so that a path stays one word.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Template(Vec<Vec<Piece>>);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Piece {
    Char(char),
    Python,
    Bot,
    Port,
}

impl Template {
    /// The error completes the sentence "the command ...".
    pub(super) fn parse(command: &str) -> Result<Self, String> {
        let words = shlex::split(command).ok_or("has a quote that is never closed")?;
        if words.is_empty() {
            return Err("is empty".to_owned());
        }
        words.iter().map(|word| pieces(word)).collect::<Result<_, _>>().map(Self)
    }

    fn fill(&self, python: &OsStr, bot: &Path, port: u16) -> Vec<OsString> {
        let fill_word = |pieces: &Vec<Piece>| {
            let mut word = OsString::new();
            for piece in pieces {
                match piece {
                    Piece::Char(c) => word.push(c.to_string()),
                    Piece::Python => word.push(python),
                    Piece::Bot => word.push(bot),
                    Piece::Port => word.push(port.to_string()),
                }
            }
            word
        };
        self.0.iter().map(fill_word).collect()
    }
}

fn pieces(mut word: &str) -> Result<Vec<Piece>, String> {
    let known = [
        ("{python}", Piece::Python),
        ("{bot}", Piece::Bot),
        ("{port}", Piece::Port),
        ("{{", Piece::Char('{')),
        ("}}", Piece::Char('}')),
    ];
    let mut pieces = Vec::new();
    while let Some(next) = word.chars().next() {
        let (length, piece) = match known.iter().find(|(text, _)| word.starts_with(text)) {
            Some((text, piece)) => (text.len(), piece.clone()),
            None if matches!(next, '{' | '}') => {
                return Err(format!(
                    "has {word:?}, but only {{python}}, {{bot}} and {{port}} are filled in; \
                     write a brace twice to pass it on"
                ));
            }
            None => (next.len_utf8(), Piece::Char(next)),
        };
        pieces.push(piece);
        word = &word[length..];
    }
    Ok(pieces)
}

/// How to start one manifest entry's bot.
#[derive(Debug)]
pub(crate) struct BotCommand {
    pub(super) template: Template,
    pub(super) python: OsString,
    pub(super) bot_path: PathBuf,
    pub(super) body: Option<RunnerBody>,
    /// The port of a plan's first run; later runs count up from it.
    pub(super) base_port: u16,
    /// Its share of the cores, for `OMP_NUM_THREADS`.
    pub(super) threads: usize,
}

/// Why a bot was not started.
#[derive(Debug, thiserror::Error)]
pub(super) enum SpawnError {
    /// The bot's fault, or its command's.
    #[error("cannot run {program:?}: {source}")]
    Command { program: OsString, source: io::Error },
    #[error("cannot write {path:?}: {source}")]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot start the /bin/sh that guards the bot's process group: {0}")]
    Guard(io::Error),
}

/// A running bot in a process group of its own. Dropping it kills the group.
pub(super) struct BotProcess {
    bot: Child,
    /// Leads the group. Until it is waited for, the group's id cannot pass to another process.
    guard: Child,
    group: Pid,
}

impl BotProcess {
    /// Starts the bot with its output going to `log`. An inline body is written to `body_file`.
    pub(super) fn spawn(
        how: &BotCommand,
        port: u16,
        log: &Path,
        body_file: &Path,
    ) -> Result<Self, SpawnError> {
        let unwritable = |path: &Path| {
            let path = path.to_owned();
            |source| SpawnError::Write { path, source }
        };
        let mut words = how.template.fill(&how.python, &how.bot_path, port);
        let program = words.remove(0);
        let mut command = Command::new(&program);
        command.args(words).stdin(Stdio::null()).kill_on_drop(true);
        match &how.body {
            Some(RunnerBody::Path(path)) => {
                command.arg("--runner-body").arg(path).current_dir(path.parent().unwrap_or(path));
            }
            Some(RunnerBody::Data(data)) => {
                let json = serde_json::Value::from(data.clone()).to_string();
                let written = std::fs::write(body_file, json);
                let path = written.and_then(|()| std::path::absolute(body_file));
                command.arg("--runner-body").arg(path.map_err(unwritable(body_file))?);
            }
            None => {}
        }
        if std::env::var_os("OMP_NUM_THREADS").is_none() {
            command.env("OMP_NUM_THREADS", how.threads.to_string());
        }
        let output = File::create(log).map_err(unwritable(log))?;
        command.stderr(output.try_clone().map_err(unwritable(log))?).stdout(output);

        let (guard, group) = spawn_guard().map_err(SpawnError::Guard)?;
        let bot = command.process_group(group.as_raw_pid()).spawn();
        Ok(Self {
            bot: bot.map_err(|source| SpawnError::Command { program, source })?,
            guard,
            group,
        })
    }

    /// Waits until the bot's own process exits.
    pub(super) async fn exited(&mut self) -> ExitStatus {
        match self.bot.wait().await {
            Ok(status) => status,
            Err(_) => std::future::pending().await,
        }
    }

    /// Asks the whole group to exit, and kills what is left of it when the bot has, or has not in time.
    pub(super) async fn stop(mut self) {
        // Each of these fails only when there is nothing left to stop.
        let _ = kill_process_group(self.group, Signal::TERM);
        let _ = tokio::time::timeout(GRACE, self.bot.wait()).await;
        let _ = kill_process_group(self.group, Signal::KILL);
        let _ = self.bot.kill().await;
        let _ = self.guard.wait().await;
    }
}

fn spawn_guard() -> io::Result<(Child, Pid)> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", GUARD]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let guard = command.process_group(0).spawn()?;
    let group = guard.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    Ok((guard, group.ok_or(io::ErrorKind::NotFound)?))
}

/// The last lines of the log at `path`.
pub(super) fn tail(path: &Path) -> io::Result<Vec<String>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    Ok(lines[lines.len().saturating_sub(TAIL_LINES)..].iter().map(|&line| line.into()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_filled_in_stays_one_word_and_is_not_read_again() {
        let template = Template::parse("{python} {bot} --port={port} '{{\"a\": 1}}'").unwrap();
        let words = template.fill("my python".as_ref(), Path::new("it's {port}; $(x).py"), 7900);
        assert_eq!(words, ["my python", "it's {port}; $(x).py", "--port=7900", "{\"a\": 1}"]);
    }

    #[test]
    fn a_bad_template_says_what_is_wrong() {
        let problem = |command| Template::parse(command).unwrap_err();
        assert!(problem("{python} {bot} --port {prot}").contains("\"{prot}\""));
        assert!(problem("python 'bot.py").contains("quote"));
        assert!(problem(" ").contains("empty"));
    }

    #[test]
    fn the_tail_of_a_long_log_is_its_last_lines() {
        let log = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&log, (0..9000).map(|n| format!("{n}\n")).collect::<String>()).unwrap();
        let expected: Vec<_> = (8980..9000).map(|n| n.to_string()).collect();
        assert_eq!(tail(log.path()).unwrap(), expected);
    }
}
