//! Reads a simulation and its metrics.

use std::collections::HashSet;
use std::time::Duration;

use super::field::Field;
use super::format::FUNCTION_CALLS;
use super::problem::{Problems, quoted};
use super::reader::{Reader, expected_call};
use super::settings;
use crate::scenario::{Measure, Metric, Quantity, Scoring, Simulation};

/// Refuses a bound on `barge_in_stop_ms`, which no simulated call could fail.
pub(super) fn refuse_barge_in(bound: Option<&Field>, problems: &mut Problems) {
    if let Some(bound) = bound.filter(|bound| !bound.is_invalid()) {
        let name = Measure::BargeInStop;
        let message = format!("`{name}` cannot be measured: a simulated caller never interrupts");
        problems.error(&bound.key, message, "bound it in a script, on a turn with `send_after:`");
    }
}

impl Reader<'_> {
    pub(super) fn simulation(&mut self, map: &Field) -> Simulation {
        let [persona, goal, success] =
            ["persona", "goal", "success"].map(|key| self.prose(map, key));
        let default = Simulation::new(persona, goal, success);
        let seconds = |key| map.number(key).map(Duration::from_secs_f64);
        let simulator =
            map.get("simulator").map(|block| settings::language_model(block, self.problems));
        Simulation {
            simulator: simulator.unwrap_or_default(),
            metrics: self.metrics(map.items("metrics")),
            max_turns: map.count("max_turns").unwrap_or(default.max_turns),
            max_duration: seconds("max_duration_s").unwrap_or(default.max_duration),
            max_silence: seconds("max_silence_s").unwrap_or(default.max_silence),
            runs: map.count("runs").unwrap_or(default.runs),
            ..default
        }
    }

    pub(super) fn prose(&mut self, map: &Field, key: &str) -> String {
        if !map.has(key) {
            let help = "a simulation needs `persona:`, `goal:` and `success:`";
            self.problems.error(&map.place, format!("this simulation has no `{key}`"), help);
        }
        map.text(key).unwrap_or_default().trim().to_owned()
    }

    pub(super) fn metrics(&mut self, items: Vec<&Field>) -> Vec<Metric> {
        let mut names = HashSet::new();
        let read = |map: &Field| {
            let scoring = self.scoring(map)?;
            let name = map.text("name").or_else(|| map.text("measure"))?;
            if !names.insert(name.clone()) {
                let message = format!("two metrics are named {}", quoted(&name));
                self.problems.error(&map.place, message, "give this one a `name:` of its own");
            }
            Some(Metric { name, scoring, location: Some(map.place.location()) })
        };
        items.into_iter().filter_map(read).collect()
    }

    fn scoring(&mut self, map: &Field) -> Option<Scoring> {
        let Some(measure) = map.get("measure") else { return self.judged(map) };
        let name = measure.as_text()?;
        let why = format!("has no effect on `measure: {name}`");
        self.refuse(
            map,
            &["criterion", "min_score"],
            &why,
            "a metric is either judged or measured",
        );
        if name == FUNCTION_CALLS {
            self.refuse(map, &["min_value", "max_value"], &why, "list the calls under `calls:`");
            self.require(
                map,
                &["calls"],
                "list the calls that the bot should make, or `[]` for none",
            );
            let calls = map.items("calls");
            for call in calls.iter().filter(|call| call.as_text().is_none() && !call.has("name")) {
                self.problems.error(&call.place, "this call has no `name`", "name its function");
            }
            return Some(Scoring::Calls(calls.into_iter().map(expected_call).collect()));
        }
        self.refuse(map, &["calls"], &why, "it belongs to `measure: function_calls`");
        self.require(map, &["min_value", "max_value"], "bound the measure on at least one side");
        let quantity = Quantity::all().find(|quantity| quantity.name() == name)?;
        if quantity == Quantity::Timing(Measure::BargeInStop) {
            refuse_barge_in(Some(measure), self.problems);
        } else if let Quantity::Timing(timing) = quantity {
            self.refuse_missing_audio(&measure.place, self.speaking.lack_for_measure(timing));
        }
        let (min, max) = (map.number("min_value"), map.number("max_value"));
        if min.zip(max).is_some_and(|(min, max)| min > max) {
            self.refuse(map, &["min_value"], "is above `max_value`", "swap them");
        }
        Some(Scoring::Measured { quantity, min, max })
    }

    fn judged(&mut self, map: &Field) -> Option<Scoring> {
        self.require(map, &["criterion", "measure"], "a metric is either judged or measured");
        let criterion = map.text("criterion")?;
        self.require(map, &["name"], "give it a name for the results");
        let why = "has no effect on a judged metric";
        self.refuse(map, &["min_value", "max_value", "calls"], why, "bound it with `min_score:`");
        Some(Scoring::Judged { criterion, min_score: map.number("min_score") })
    }

    fn require(&mut self, metric: &Field, any_of: &[&str], help: &str) {
        if !any_of.iter().any(|key| metric.has(key)) {
            let message = format!("this metric has no `{}`", any_of.join("` or `"));
            self.problems.error(&metric.place, message, help);
        }
    }
}
