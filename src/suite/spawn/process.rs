//! A spawned bot: its start, and its certain end.

use std::ffi::OsString;
use std::io::{self, PipeWriter};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

use super::BotCommand;
use crate::scenario::RunnerBody;

/// How long a bot has to exit once it is asked to.
pub(super) const GRACE: Duration = Duration::from_secs(10);

/// A script that kills its process group when its input closes, which is when voxcheck ends
/// in any way at all: no handler of ours runs on SIGKILL, or on an abort inside an engine.
const GUARD: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";

/// Why a bot was not started.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SpawnError {
    /// The bot's fault, or its command's.
    #[error("cannot run {program:?}: {source}")]
    Command { program: OsString, source: io::Error },
    #[error("cannot write {path:?}: {source}")]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot start the /bin/sh that guards the bot's process group: {0}")]
    Guard(io::Error),
    #[error("cannot take the bot's output: {0}")]
    Output(io::Error),
}

/// A running bot in a process group of its own. Dropping it kills the group.
pub(crate) struct BotProcess {
    bot: Child,
    /// Leads the group. Until it is waited for, the group's id cannot pass to another process.
    guard: Child,
    group: Pid,
}

impl BotProcess {
    /// Starts the bot with all that it prints going to `output`. An inline body is written to `body_file`.
    pub(crate) fn spawn(
        how: &BotCommand,
        port: u16,
        output: PipeWriter,
        body_file: &Path,
    ) -> Result<Self, SpawnError> {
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
                let unwritable = |source| SpawnError::Write { path: body_file.into(), source };
                let written = std::fs::write(body_file, json);
                let path = written.and_then(|()| std::path::absolute(body_file));
                command.arg("--runner-body").arg(path.map_err(unwritable)?);
            }
            None => {}
        }
        if std::env::var_os("OMP_NUM_THREADS").is_none() {
            command.env("OMP_NUM_THREADS", how.threads.to_string());
        }
        // So that a bot's script can start the built-in bot, wherever voxcheck lies.
        command.envs(std::env::current_exe().map(|path| ("VOXCHECK_PROGRAM", path)));
        command.stderr(output.try_clone().map_err(SpawnError::Output)?).stdout(output);

        let (guard, group) = spawn_guard().map_err(SpawnError::Guard)?;
        let bot = command.process_group(group.as_raw_pid()).spawn();
        Ok(Self {
            bot: bot.map_err(|source| SpawnError::Command { program, source })?,
            guard,
            group,
        })
    }

    pub(crate) fn group(&self) -> Pid {
        self.group
    }

    /// Waits until the bot's own process exits.
    pub(crate) async fn exited(&mut self) -> ExitStatus {
        match self.bot.wait().await {
            Ok(status) => status,
            Err(_) => std::future::pending().await,
        }
    }

    /// Asks the whole group to exit, and kills what is left once the bot has exited or had its time.
    pub(crate) async fn stop(mut self) {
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
