//! Which of the scenarios to run.

use std::collections::HashSet;

use super::ScenarioKind;
use crate::scenario::{Scenario, SuiteEntry};

#[derive(Debug, Default)]
pub(crate) struct Selection {
    /// Text in a manifest entry's name or bot.
    pub(crate) pattern: Option<String>,
    /// A scenario's `file/name`, or either half, with or without its matrix's values.
    pub(crate) scenario: Option<String>,
    pub(crate) kind: Option<ScenarioKind>,
    /// A scenario must have one of these, if there are any.
    pub(crate) tags: Vec<String>,
    pub(crate) skipped_tags: Vec<String>,
    /// The only scenarios to take, each with its bot's label.
    pub(crate) failed: Option<HashSet<(String, String)>>,
}

impl Selection {
    /// A saved name may have been redacted, which masks it byte for byte.
    pub(crate) fn was_saved_as(name: &str, saved: &str) -> bool {
        name.len() == saved.len()
            && name.bytes().zip(saved.bytes()).all(|(a, b)| a == b || b == b'*')
    }

    /// Without an `entry` there is one bot, whose address may have changed since a failure.
    pub(crate) fn takes(&self, entry: Option<&SuiteEntry>, scenario: &Scenario) -> bool {
        let in_entry =
            |text| entry.is_none_or(|it| it.label().contains(text) || it.bot.contains(text));
        let family = scenario.name.split_once('[').filter(|_| !scenario.variables.is_empty());
        let names = |wanted: &str| {
            let mut names = [&*scenario.name].into_iter().chain(family.map(|it| it.0));
            names.any(|name| name == wanted || name.split('/').any(|half| half == wanted))
        };
        let has =
            |tag: &String| scenario.tags.iter().any(|it| it.to_lowercase() == tag.to_lowercase());
        let failed = |failed: &HashSet<(String, String)>| {
            let mut own =
                failed.iter().filter(|(label, _)| entry.is_none_or(|it| it.label() == label));
            own.any(|(_, saved)| Self::was_saved_as(&scenario.name, saved))
        };
        self.pattern.as_deref().is_none_or(in_entry)
            && self.scenario.as_deref().is_none_or(names)
            && self.kind.is_none_or(|kind| kind == ScenarioKind::of(scenario))
            && (self.tags.is_empty() || self.tags.iter().any(has))
            && !self.skipped_tags.iter().any(has)
            && self.failed.as_ref().is_none_or(failed)
    }
}
