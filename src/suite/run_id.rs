//! What tells one run of a plan from the others.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::scenario::{Plot, Scenario};

/// Which run this is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RunId {
    /// The bot's path as its manifest writes it, or its URL without credentials.
    pub(crate) bot: String,
    /// The manifest entry's name, or else `bot`.
    pub(crate) label: String,
    pub(crate) scenario: String,
    pub(crate) kind: ScenarioKind,
    /// The row of the scenario's matrix.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) variables: BTreeMap<String, String>,
    /// From 1.
    pub(crate) attempt: usize,
    /// How many calls of this attempt were invalid before this one.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) retry: u32,
    /// How many times this bot runs this scenario.
    pub(crate) attempts: usize,
    /// What the run's files are named, less their suffixes: safe in a path, and unique in a plan.
    #[serde(rename = "stem")]
    pub(crate) file_name: String,
}

/// Whether a scenario's turns are written out, made up or recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ScenarioKind {
    Script,
    Simulation,
    #[value(skip)]
    Recording,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl ScenarioKind {
    pub(super) fn of(scenario: &Scenario) -> Self {
        match scenario.plot {
            Plot::Script(_) => Self::Script,
            Plot::Simulation(_) => Self::Simulation,
            Plot::Recording(_) => Self::Recording,
        }
    }
}

impl RunId {
    /// The only attempt at `scenario` by the bot called `bot`.
    pub(crate) fn only(bot: &str, scenario: &Scenario) -> Self {
        Self {
            bot: bot.to_owned(),
            label: bot.to_owned(),
            scenario: scenario.name.clone(),
            kind: ScenarioKind::of(scenario),
            variables: scenario.variables.clone(),
            attempt: 1,
            retry: 0,
            attempts: 1,
            file_name: scenario.name.replace('/', "__"),
        }
    }
}
