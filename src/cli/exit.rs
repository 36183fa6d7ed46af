//! The exit codes, named once.

use std::fmt::Display;
use std::process::ExitCode;

use crate::engines::EngineError;
use crate::suite::Conclusion;

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    Passed = 0,
    /// The bot failed a check, or could not be reached.
    Failed = 1,
    /// Bad usage, a bad file, or nothing to run.
    Usage = 2,
    /// voxcheck itself could not decide.
    Undecided = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl From<Conclusion> for Exit {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::Passed => Self::Passed,
            Conclusion::Failed => Self::Failed,
            Conclusion::NothingRan => Self::Usage,
            Conclusion::Undecided | Conclusion::Interrupted => Self::Undecided,
        }
    }
}

/// Why a command stopped before it had a result.
#[derive(Debug)]
pub(super) struct Refusal {
    exit: Exit,
    message: String,
}

impl Refusal {
    pub(super) fn usage(message: impl Display) -> Self {
        Self { exit: Exit::Usage, message: message.to_string() }
    }

    pub(super) fn undecided(message: impl Display) -> Self {
        Self { exit: Exit::Undecided, message: message.to_string() }
    }

    pub(super) fn message(&self) -> &str {
        &self.message
    }

    pub(super) fn print(self) -> Exit {
        crate::report::remark(&format!("error: {}", self.message));
        self.exit
    }
}

impl From<EngineError> for Refusal {
    fn from(error: EngineError) -> Self {
        Self::undecided(error)
    }
}
