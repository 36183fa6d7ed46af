//! Runs counted by the values of their matrix, to show what the failures have in common.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::outcome::Status;
use crate::suite::Tally;

/// A variable with more values than this only repeats the list of runs.
const MOST_VALUES: usize = 12;

#[derive(Default)]
pub(super) struct Variables {
    tallies: BTreeMap<String, BTreeMap<String, Tally>>,
    /// The values that every failure so far has.
    shared: Option<BTreeMap<String, String>>,
}

#[derive(Serialize)]
pub(super) struct Group<'a> {
    pub(super) name: &'a str,
    pub(super) values: Vec<(&'a str, Tally)>,
}

impl Variables {
    pub(super) fn add(&mut self, values: &BTreeMap<String, String>, status: Status) {
        for (name, value) in values {
            let tallies = self.tallies.entry(name.clone()).or_default();
            tallies.entry(value.clone()).or_default().count(Some(status));
        }
        if status == Status::Failed && !values.is_empty() {
            let shared = self.shared.get_or_insert_with(|| values.clone());
            shared.retain(|name, value| values.get(name) == Some(value));
        }
    }

    pub(super) fn groups(&self) -> Vec<Group<'_>> {
        let varied =
            self.tallies.iter().filter(|(_, values)| (2..=MOST_VALUES).contains(&values.len()));
        let groups = varied.map(|(name, values)| Group {
            name,
            values: values.iter().map(|(value, &tally)| (value.as_str(), tally)).collect(),
        });
        groups.collect()
    }

    /// Such as `line=phone and voice=cori`.
    pub(super) fn fails_only_with(&self) -> Option<String> {
        let varied = self.shared.iter().flatten().filter(|(name, _)| self.tallies[*name].len() > 1);
        let pairs = Vec::from_iter(varied.map(|(name, value)| format!("{name}={value}")));
        (!pairs.is_empty()).then(|| pairs.join(" and "))
    }
}
