//! The real Pipecat bot of `tests/bots/pipecat`, and Pipecat's own harness.

use std::path::PathBuf;
use std::process::Command;

use super::{Peer, Server, project_path, tools_dir};

pub(super) fn models_dir() -> PathBuf {
    tools_dir().join("bot-models")
}

/// An installed version of Pipecat.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pipecat {
    V1_19,
    /// Start a bot for each call, with its faults as arguments.
    V1_7,
}

impl Pipecat {
    /// The folder that `setup.sh` made.
    fn dir(self) -> PathBuf {
        let version = match self {
            Self::V1_19 => "1.19.0",
            Self::V1_7 => "1.7.0",
        };
        let dir = tools_dir().join(format!("pipecat-{version}"));
        assert!(dir.is_dir(), "{} is missing: see docs/development.md", dir.display());
        dir
    }

    /// This version's interpreter.
    pub fn python(self) -> PathBuf {
        self.dir().join("venv/bin/python")
    }

    /// `pipecat eval run` against `bot_url`; add the scenario files and any flags.
    pub fn eval_command(self, bot_url: &str) -> Command {
        let mut command = Command::new(project_path("tests/bots/pipecat/upstream/eval.sh"));
        command.arg(self.dir()).arg(bot_url).env("BOT_MODELS", models_dir());
        command
    }
}

/// A running bot, stopped when dropped.
pub struct PipecatBot(Server);

impl PipecatBot {
    /// Starts a bot with `faults` planted in each of its calls.
    pub fn start(version: Pipecat, faults: &[&str]) -> Self {
        Self::start_with(version, |command| command.env("BOT_FAULTS", faults.join(",")))
    }

    /// Starts a bot with other settings, such as `BOT_TOOL_MS` or `--turn smart`.
    pub fn start_with(version: Pipecat, set: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        Self(Server::start(set(&mut Self::command(version))))
    }

    /// Starts a bot that serves Pipecat's own transports, as it would in production.
    pub fn in_production(flags: &[&str]) -> Self {
        let mut command = Command::new(Pipecat::V1_19.python());
        Self(Server::start(command.arg(Self::script()).args(flags).env("BOT_MODELS", models_dir())))
    }

    /// Starts its speech and rules alone, for a bot of another framework.
    pub fn services(faults: &str) -> Peer {
        let mut command = Command::new(Pipecat::V1_19.python());
        command.arg(project_path("tests/bots/pipecat/services.py")).env("BOT_FAULTS", faults);
        let services = Peer::start(command.env("BOT_MODELS", models_dir()));
        services.await_log("Uvicorn running");
        services
    }

    /// The address of `path`, with `scheme`.
    pub fn at(&self, scheme: &str, path: &str) -> String {
        self.url().replace("/ws", path).replacen("ws", scheme, 1)
    }

    /// The command that starts a bot, less its port.
    pub fn command(version: Pipecat) -> Command {
        let mut command = Command::new(version.python());
        command.arg(Self::script()).args(["-t", "eval"]).env("BOT_MODELS", models_dir());
        command
    }

    /// `bot.py`, for a manifest to spawn.
    pub fn script() -> PathBuf {
        project_path("tests/bots/pipecat/bot.py")
    }

    /// One of the bot's own scenario files, such as `capital_audio`.
    pub fn scenario(name: &str) -> String {
        project_path(&format!("tests/bots/pipecat/scenarios/{name}.yaml")).display().to_string()
    }

    pub fn url(&self) -> String {
        self.0.url()
    }

    /// The address that plants `fault` in one call; Pipecat 1.19 only.
    pub fn url_with_fault(&self, fault: &str) -> String {
        format!("{}?fault={fault}", self.url())
    }

    pub fn server(&mut self) -> &mut Server {
        &mut self.0
    }
}
