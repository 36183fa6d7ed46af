//! Reads a simulation or a rubric, and its metrics.

use std::collections::HashSet;
use std::time::Duration;

use super::field::Field;
use super::format::FUNCTION_CALLS;
use super::problem::{Problems, quoted};
use super::reader::Reader;
use super::settings;
use crate::scenario::modality::SpeakingSides;
use crate::scenario::{
    Behavior, JudgeSettings, Measure, Metric, Phrases, Quantity, Rubric, Scoring, Simulation,
};
use crate::text::Locale;

const WORD_KEYS: [&str; 2] = ["text_contains", "text_excludes"];

/// Refuses a bound on `barge_in_stop_ms`, which this simulated call could not fail.
pub(super) fn refuse_barge_in(bound: Option<&Field>, problems: &mut Problems) {
    if let Some(bound) = bound.filter(|bound| !bound.is_invalid()) {
        let name = Measure::BargeInStop;
        let message = format!("`{name}` cannot be measured: this caller never interrupts");
        problems.error(&bound.key, message, "set `interrupt` under `behavior:`, or bound it in a script, on a turn with `send_after:`");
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
        let behavior = self.behavior(map);
        for measure in map.items("metrics").into_iter().filter_map(|metric| metric.get("measure")) {
            self.refuse_unexercised(measure, behavior);
        }
        Simulation {
            behavior,
            simulator: simulator.unwrap_or_default(),
            metrics: self.metrics(map.items("metrics")),
            max_turns: map.count("max_turns").unwrap_or(default.max_turns),
            max_duration: seconds("max_duration_s").unwrap_or(default.max_duration),
            max_silence: seconds("max_silence_s").unwrap_or(default.max_silence),
            runs: map.count("runs").unwrap_or(default.runs),
            ..default
        }
    }

    fn behavior(&mut self, map: &Field) -> Behavior {
        let Some(block) = map.get("behavior") else { return Behavior::default() };
        self.refuse_missing_audio(&block.key, self.speaking.lack_for_talk("behavior"));
        let language = map.get("user").and_then(|user| user.get("speech")?.text("language"));
        if !Locale::of(language.as_deref()).has_quirks() {
            let message = "`behavior` has its phrases in English, Spanish, German and French only";
            self.problems.error(&block.key, message, "remove it");
        }
        let [interrupt, backchannel, hesitate, go_silent, aside] =
            ["interrupt", "backchannel", "hesitate", "go_silent", "aside"]
                .map(|key| block.number(key).unwrap_or_default());
        Behavior { interrupt, backchannel, hesitate, go_silent, aside }
    }

    /// Refuses a bound on how the bot takes a quirk that the caller does not have.
    fn refuse_unexercised(&mut self, measure: &Field, behavior: Behavior) {
        let (chance, key) = match Quantity::all().find(|it| Some(it.name()) == measure.as_text()) {
            Some(Quantity::Timing(Measure::BargeInStop)) if behavior.interrupt == 0.0 => {
                return refuse_barge_in(Some(measure), self.problems);
            }
            Some(Quantity::Yielded) => (behavior.interrupt, "interrupt"),
            Some(Quantity::TalkedOn) => (behavior.backchannel, "backchannel"),
            Some(Quantity::CutIn) => (behavior.hesitate, "hesitate"),
            _ => return,
        };
        if chance == 0.0 {
            let help = format!("set `{key}` under `behavior:`");
            self.problems.error(&measure.place, "this caller never gives that a chance", help);
        }
    }

    /// `entry` is `own` with the defaults of its file, of which it takes those that a recording shows.
    pub(super) fn rubric(&mut self, entry: &Field, own: &Field, judge: JudgeSettings) -> Rubric {
        self.speaking = SpeakingSides::BOTH;
        let (mut metrics, mut budgets) =
            (self.metrics(entry.items("metrics")), self.budgets(entry));
        let unfit_metrics = metrics.extract_if(.., |metric| !metric.suits_a_recording());
        let unfit_metrics = unfit_metrics.map(|it| (it.name, it.location, own.has("metrics")));
        let unfit_budgets = budgets.extract_if(.., |budget| !budget.measure.suits_a_recording());
        let unfit_budgets =
            unfit_budgets.map(|it| (it.measure.name().into(), it.location, own.has("budgets")));
        for (name, location, is_own) in unfit_metrics.chain(unfit_budgets) {
            if let Some(location) = location.filter(|_| is_own) {
                let help = "a recording shows only what was said, and when";
                self.problems.error_at(
                    &location,
                    &format!("{} needs a live call", quoted(&name)),
                    help,
                );
            }
        }
        let success = entry.text("success").unwrap_or_default().trim().to_owned();
        if success.is_empty()
            && metrics.is_empty()
            && budgets.is_empty()
            && !self.problems.has_errors()
        {
            self.problems.error(
                &own.place,
                "this rubric asks nothing",
                "add `success:` or a metric",
            );
        }
        let (name, location) = (self.name.into(), Some(own.place.heading()));
        Rubric { name, success, metrics, budgets, is_borrowed: false, judge, location }
    }

    fn prose(&mut self, map: &Field, key: &str) -> String {
        if !map.has(key) {
            let help = "a simulation needs `persona:`, `goal:` and `success:`";
            self.problems.error(&map.place, format!("this simulation has no `{key}`"), help);
        }
        map.text(key).unwrap_or_default().trim().to_owned()
    }

    fn metrics(&mut self, items: Vec<&Field>) -> Vec<Metric> {
        let mut names = HashSet::new();
        let read = |map: &Field| {
            let scoring = self.scoring(map)?;
            let of_words = || WORD_KEYS.into_iter().find(|key| map.has(key)).map(Into::into);
            let name = map.text("name").or_else(|| map.text("measure")).or_else(of_words)?;
            if !names.insert(name.clone()) {
                let message = format!("two metrics are named {}", quoted(&name));
                self.problems.error(&map.place, message, "give this one a `name:` of its own");
            }
            Some(Metric { name, scoring, location: Some(map.place.location()) })
        };
        items.into_iter().filter_map(read).collect()
    }

    fn scoring(&mut self, map: &Field) -> Option<Scoring> {
        if WORD_KEYS.iter().any(|key| map.has(key)) {
            let others = ["criterion", "min_score", "measure", "min_value", "max_value", "calls"];
            self.refuse(
                map,
                &others,
                "has no effect beside phrases",
                "give it a metric of its own",
            );
            let [contains, excludes] = WORD_KEYS
                .map(|key| Phrases::new(map.items(key).into_iter().filter_map(Field::as_text)));
            return Some(Scoring::Words { contains, excludes });
        }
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
            return Some(Scoring::Calls(
                calls.into_iter().map(|call| self.expected_call(call)).collect(),
            ));
        }
        self.refuse(map, &["calls"], &why, "it belongs to `measure: function_calls`");
        self.require(map, &["min_value", "max_value"], "bound the measure on at least one side");
        let quantity = Quantity::all().find(|quantity| quantity.name() == name)?;
        if quantity == Quantity::Silence {
            self.refuse_missing_audio(&measure.place, self.speaking.lack_for_talk(name));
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
