//! Reads a scenario file: applies its defaults, and tells each entry's kind.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::field::Field;
use super::format::SCENARIO_FILE;
use super::limits::MAX_WEIGHT;
use super::matrix::{self, Variant};
use super::node::Node;
use super::place::{Place, folder_of};
use super::problem::{Problems, quoted};
use super::reader::{FaultCache, Reader};
use super::settings;
use super::simulation::refuse_barge_in;
use crate::scenario::modality::SpeakingSides;
use crate::scenario::{Input, Measure, Plot, Rubric, Scenario, Script, Turn, WireKind};

/// What a scenario file holds, each kind in the file's order.
#[derive(Default)]
pub(super) struct Contents {
    pub(super) scenarios: Vec<Scenario>,
    pub(super) rubrics: Vec<Rubric>,
    pub(super) weight: usize,
    /// The name and place of each script that has no check.
    pub(super) unchecked: Vec<(String, Place)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Script,
    Simulation,
    Rubric,
}

impl Kind {
    const ALL: [Self; 3] = [Self::Script, Self::Simulation, Self::Rubric];

    fn of(entry: &Field) -> Option<Self> {
        let only_scores = || ["metrics", "budgets"].iter().any(|key| entry.has(key));
        let named = Self::ALL.into_iter().find(|kind| entry.has(kind.key()));
        named.or_else(|| only_scores().then_some(Self::Rubric))
    }

    /// The key that makes an entry this kind.
    fn key(self) -> &'static str {
        match self {
            Self::Script => "turns",
            Self::Simulation => "persona",
            Self::Rubric => "success",
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Script => "a scripted scenario",
            Self::Simulation => "a simulation",
            Self::Rubric => "a rubric",
        }
    }

    fn takes(self, key: &str) -> bool {
        match key {
            "name" | "scenarios" | "judge" | "budgets" => true,
            "turns" | "context" | "stop_on_failure" => self == Self::Script,
            "success" | "metrics" => self != Self::Script,
            "persona" | "goal" | "simulator" | "runs" | "behavior" => self == Self::Simulation,
            "max_turns" | "max_duration_s" | "max_silence_s" => self == Self::Simulation,
            _ => self != Self::Rubric,
        }
    }
}

pub(super) fn read(
    path: &Path,
    root: &Rc<Node>,
    faults: &mut FaultCache,
    problems: &mut Problems,
) -> Contents {
    let variants = matrix::expand(root, problems);
    let files =
        Vec::from_iter(variants.iter().map(|it| SCENARIO_FILE.read_root(&it.root, problems)));
    let Some(file) = files.first() else { return Contents::default() };
    let is_listed = file.has("scenarios");
    let entries = files.iter().zip(&variants).flat_map(|(file, variant)| {
        let entries = if is_listed { file.items("scenarios") } else { vec![file] };
        entries.into_iter().map(move |own| (own, file, variant))
    });
    let mut contents = Contents::default();
    let (mut names, mut kinds) = (HashSet::new(), HashSet::new());
    let (mut may_barge_in, mut simulation_inherits) = (false, false);
    for (own, file, Variant { variables, suffix, is_untyped, .. }) in
        entries.filter(|it| !it.0.is_invalid())
    {
        let entry = settings::with_defaults(own, file);
        let file_name = file.text("name").unwrap_or_default();
        contents.weight += entry.weight + file_name.len();
        if contents.weight > MAX_WEIGHT {
            let message =
                format!("with their defaults, the scenarios pass {} MiB", MAX_WEIGHT >> 20);
            problems.error(&own.place, message, "move the rest to another file");
            return contents;
        }
        let own_name = own.text("name").unwrap_or_default();
        let name = if is_listed { format!("{file_name}/{own_name}") } else { file_name } + suffix;
        if !own_name.is_empty() && !names.insert(name.clone()) {
            let message = format!("two scenarios are named {}", quoted(&name));
            problems.error(&own.get("name").unwrap_or(own).place, message, "rename this one");
        }
        let Some(kind) = Kind::of(&entry) else {
            let help = "add `turns:` for a script, `persona:` for a simulation, or `success:` for a rubric";
            problems.error(&own.place, "there is nothing here to run", help);
            continue;
        };
        kinds.insert(kind);
        // Both make a kind, so neither gives way even as a default.
        let rival = entry.get("persona").filter(|_| kind == Kind::Script);
        for idle in own.fields().filter(|field| !kind.takes(field.name)).chain(rival) {
            refuse_idle(idle, &format!("in {}", kind.noun()), problems);
        }
        let (user, judge) = (settings::user(&entry, problems), settings::judge(&entry, problems));
        if kind == Kind::Script {
            settings::warn_of_idle_voices(&entry, problems);
        }
        let speaking = SpeakingSides::of(user.modality, judge.modality);
        let mut reader = Reader {
            problems,
            faults,
            folder: folder_of(path),
            name: &name,
            speaking,
            is_untyped: *is_untyped,
        };
        let location = Some(own.place.heading());
        let plot = match kind {
            Kind::Script => {
                let script = reader.script(&entry, own);
                // After an error, the checks may only be unreadable.
                if !has_check(&script, &entry) && !reader.problems.has_errors() {
                    contents.unchecked.push((name.clone(), entry.place.clone()));
                }
                may_barge_in |= !own.has("budgets")
                    && script.turns.iter().any(|turn| can_take(turn, Measure::BargeInStop));
                Plot::Script(script)
            }
            Kind::Simulation => {
                let simulation = reader.simulation(&entry);
                match own.get("budgets") {
                    _ if simulation.behavior.interrupt > 0.0 => may_barge_in |= !own.has("budgets"),
                    Some(budgets) => {
                        refuse_barge_in(budgets.get(Measure::BargeInStop.name()), reader.problems)
                    }
                    None => simulation_inherits |= entry.has("budgets"),
                }
                Plot::Simulation(simulation)
            }
            Kind::Rubric => {
                contents.rubrics.push(reader.rubric(&entry, own, judge));
                may_barge_in |= !own.has("budgets");
                continue;
            }
        };
        let context = if kind.takes("context") { entry.items("context") } else { Vec::new() };
        let mut budgets = reader.budgets(&entry);
        let waits = matches!(&plot, Plot::Simulation(it) if it.behavior.interrupt == 0.0);
        budgets.retain(|budget| !waits || budget.measure != Measure::BargeInStop);
        let tags =
            [file, own].into_iter().flat_map(|it| it.items("tags")).filter_map(Field::as_text);
        contents.scenarios.push(Scenario {
            tags: BTreeSet::from_iter(tags).into_iter().map(Into::into).collect(),
            variables: variables.clone(),
            budgets,
            line: reader.line(&entry, user.speech.sample_rate),
            session: reader.session(&entry),
            context: context.into_iter().filter_map(Field::as_data).cloned().collect(),
            trigger_disconnect: entry.flag("trigger_disconnect").unwrap_or(false),
            wire: WireKind::default(),
            name,
            plot,
            user,
            judge,
            location,
        });
    }
    // A file's budget may be meant for its scripts alone.
    if simulation_inherits && !may_barge_in {
        refuse_barge_in(
            file.get("budgets").and_then(|budgets| budgets.get(Measure::BargeInStop.name())),
            problems,
        );
    }
    if is_listed && !kinds.is_empty() {
        for idle in file.fields().filter(|field| !kinds.iter().any(|kind| kind.takes(field.name))) {
            refuse_idle(idle, "on any scenario of this file", problems);
        }
    }
    contents
}

fn refuse_idle(field: &Field, place: &str, problems: &mut Problems) {
    if let Some(kind) = Kind::ALL.into_iter().find(|kind| kind.takes(field.name))
        && !field.is_invalid()
    {
        let help = format!("it belongs to {}, which has `{}:`", kind.noun(), kind.key());
        let help = if field.name == kind.key() {
            "a scenario has `turns:` or `persona:`, not both"
        } else {
            &help
        };
        problems.error(&field.key, format!("`{}` has no effect {place}", field.name), help);
    }
}

impl Reader<'_> {
    /// `entry` is `own` with the defaults of its file.
    fn script(&mut self, entry: &Field, own: &Field) -> Script {
        let allow_continue = settings::allow_continue(entry);
        let turns = entry.items("turns").into_iter();
        let turns: Vec<_> = turns.map(|turn| self.turn(turn, allow_continue)).collect();
        let idle = Measure::ALL.iter().filter(|&&it| !turns.iter().any(|turn| can_take(turn, it)));
        let idle = Vec::from_iter(idle.map(|measure| measure.name()));
        // A file's budget may be meant for its other scenarios.
        if let Some(budgets) = own.get("budgets").filter(|_| !self.problems.has_errors()) {
            let help = "it needs a `user:` turn, and for a barge-in one with `send_after:`";
            self.refuse(budgets, &idle, "cannot be measured on any turn", help);
        }
        Script { turns, stop_on_failure: entry.flag("stop_on_failure").unwrap_or(true) }
    }
}

fn has_check(script: &Script, entry: &Field) -> bool {
    let is_bounded =
        |measure: &&Measure| entry.get("budgets").is_some_and(|it| it.has(measure.name()));
    script.turns.iter().any(|turn| {
        !turn.expect.is_empty()
            || !turn.budgets.is_empty()
            || Measure::ALL.iter().filter(is_bounded).any(|&measure| can_take(turn, measure))
    })
}

fn can_take(turn: &Turn, measure: Measure) -> bool {
    let speaks = matches!(turn.input, Some(Input::Words(_) | Input::Recording { .. }));
    let may_barge_in = turn.send_after.is_some();
    !measure.needs_speech() || speaks && (measure != Measure::BargeInStop || may_barge_in)
}
