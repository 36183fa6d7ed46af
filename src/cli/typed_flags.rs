//! Which flags the user typed, so that one which cannot take effect is refused.

use std::iter::successors;

use clap::parser::ValueSource;
use clap::{ArgMatches, Id};

use super::Refusal;

/// The flags on the command line, as against defaults and values from the environment.
pub(super) struct TypedFlags(Vec<String>);

impl TypedFlags {
    pub(super) fn of(matches: &ArgMatches) -> Self {
        let mut flags = Vec::new();
        for command in successors(Some(matches), |command| Some(command.subcommand()?.1)) {
            let is_typed = |id: &&str| command.value_source(id) == Some(ValueSource::CommandLine);
            let typed = command.ids().map(Id::as_str).filter(is_typed);
            flags.extend(typed.map(|id| id.replace('_', "-")));
        }
        Self(flags)
    }

    /// Refuses the first of `flags` that was typed. Each is a long name without its dashes, and
    /// `why` completes "--flag has no effect".
    pub(super) fn refuse(&self, flags: &[&str], why: &str) -> Result<(), Refusal> {
        match flags.iter().find(|flag| self.0.iter().any(|typed| typed == *flag)) {
            Some(flag) => {
                Err(Refusal::usage(format!("--{flag} has no effect {why}; leave it out")))
            }
            None => Ok(()),
        }
    }
}
