//! Scenarios as plain data, and the YAML that they are read from.

mod budget;
mod criteria;
mod files;
mod intent;
mod load;
mod location;
mod manifest;
mod modality;
mod phrases;
mod script;
mod session;
mod settings;
mod simulation;
mod uncarried;
mod wire;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::audio::line::LineSettings;
pub use crate::timeline::{EventKind, Intent};
pub use budget::{Budget, Measure};
pub use load::LoadError;
pub use load::identity;
pub use load::{
    Checked, check_paths, load_paths, load_paths_unchecked, manifest_schema, scenario_schema,
};
pub use location::Location;
pub use manifest::{Manifest, ManifestFolders, RunnerBody, SuiteEntry};
pub use phrases::Phrases;
pub use script::{
    CheckFrom, Expectation, ExpectedCall, Input, MarkerKind, Part, Script, SendAfter, Turn,
};
pub use session::{CannedTool, SessionSettings};
pub use settings::{
    EngineChoice, JudgeSettings, Modality, SpeechSettings, TranscriptionSettings, UserSettings,
};
pub use simulation::{Behavior, Metric, Quantity, Recorded, Rubric, Scoring, Simulation};
pub use wire::{Feature, WireKind};

/// One call to make, with its file's defaults applied.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    /// The scenario's name in results.
    pub name: String,
    /// What the caller does.
    pub plot: Plot,
    /// How the caller's turns reach the bot.
    pub user: UserSettings,
    /// How the bot's replies are taken in and judged.
    pub judge: JudgeSettings,
    /// LLM messages that replace the bot's context before the first turn.
    pub context: Vec<Value>,
    /// Whether hanging up should fire the bot's disconnect handler.
    pub trigger_disconnect: bool,
    /// Bounds on every turn's measures. A turn's own budget replaces the one of the same measure.
    pub budgets: Vec<Budget>,
    /// What happens to the caller's audio on its way to the bot.
    pub line: Option<LineSettings>,
    /// The client's half of the bot, for a wire whose server is only a model.
    #[serde(default, skip_serializing_if = "SessionSettings::is_default")]
    pub session: SessionSettings,
    /// The protocol that the call is made over. A scenario file does not say: the bot decides it.
    #[serde(default)]
    pub wire: WireKind,
    /// Words to choose it by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The row of its matrix, with each value in one line.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// Where it was written.
    pub location: Option<Location>,
}

impl Scenario {
    /// A scripted scenario in text, with every default.
    pub fn scripted(name: impl Into<String>, turns: Vec<Turn>) -> Self {
        Self {
            name: name.into(),
            plot: Plot::Script(Script { turns, stop_on_failure: true }),
            user: UserSettings::default(),
            judge: JudgeSettings::default(),
            context: Vec::new(),
            trigger_disconnect: false,
            budgets: Vec::new(),
            line: None,
            session: SessionSettings::default(),
            wire: WireKind::default(),
            tags: Vec::new(),
            variables: BTreeMap::new(),
            location: None,
        }
    }

    /// How many calls it asks for.
    #[doc(hidden)]
    pub fn runs(&self) -> usize {
        match &self.plot {
            Plot::Script(_) | Plot::Recording(_) => 1,
            Plot::Simulation(simulation) => simulation.runs,
        }
    }
}

/// What the caller does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Plot {
    /// Fixed turns, each with its checks.
    Script(Script),
    /// A caller whom a language model plays.
    Simulation(Simulation),
    /// A person, in a call that was recorded elsewhere.
    Recording(Recorded),
}
