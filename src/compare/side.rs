//! One run folder, as far as a comparison needs it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::conversation::Message;
use crate::measure::{Clock, Timing};
use crate::outcome::Status;
use crate::report::{self, PlanEnding, SavedRun};
use crate::scenario::Measure;
use crate::store::{StoreError, call_folder};
use crate::suite::{Conclusion, ScenarioKind, Shard, Tally};

#[derive(Default)]
pub(crate) struct Side {
    /// By bot and scenario.
    pub(super) runs: BTreeMap<(String, String), Runs>,
    pub(super) is_whole: bool,
    pub(super) shard: Option<Shard>,
}

/// All attempts at one scenario.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Runs {
    #[serde(flatten)]
    pub(crate) tally: Tally,
    /// Why the first that did not pass did not.
    pub(crate) reason: Option<String>,
    /// That run's, or else the first one's.
    pub(crate) conversation: Vec<Message>,
    /// Each run's milliseconds and their doubt, by turn and measure.
    #[serde(skip)]
    pub(super) waits: BTreeMap<(usize, &'static str), Vec<(f64, f64)>>,
}

#[derive(Deserialize)]
struct Record {
    #[serde(flatten)]
    run: SavedRun,
    timings: Vec<Timing>,
    clock: Clock,
    /// A script's list, or a simulation's count.
    turns: Value,
    #[serde(default)]
    messages: Vec<Message>,
}

impl Side {
    pub(crate) fn open(dir: &Path) -> Result<Self, StoreError> {
        let (mut side, mut count) = (Self::default(), 0);
        report::each_record(dir, |record: Record| {
            count += 1;
            let key = (record.run.name.clone(), record.run.scenario.clone());
            side.runs.entry(key).or_default().add(dir, record);
            Ok(())
        })?;
        let ending = PlanEnding::open(dir, count)?;
        side.shard = ending.as_ref().and_then(|it| it.shard);
        side.is_whole = ending.is_some_and(|it| it.conclusion != Conclusion::Interrupted);
        Ok(side)
    }

    pub(super) fn bots(&self) -> usize {
        BTreeSet::from_iter(self.runs.keys().map(|(bot, _)| bot)).len()
    }
}

impl Runs {
    fn add(&mut self, dir: &Path, record: Record) {
        let status = record.run.status.unwrap_or(Status::Error);
        let is_first = self.tally == Tally::default();
        let is_first_failure = status == Status::Failed && self.tally.failed == 0;
        self.tally.count(Some(status));
        for (turn, measure, ms) in record.waits() {
            self.waits.entry((turn, measure)).or_default().push((ms, record.clock.error_ms));
        }
        if is_first || is_first_failure || (self.reason.is_none() && status == Status::Error) {
            self.reason =
                record.run.failures.first().map(|it| format!("{}: {}", it.kind, it.reason));
            let call = report::call_within(dir, record.run.call.as_deref());
            let saved = call.and_then(|call| call_folder::saved_outcome(&call).ok());
            self.conversation = saved.map_or_else(|| record.conversation(), |it| it.conversation);
        }
    }
}

impl Record {
    fn scripted_turns(&self) -> impl Iterator<Item = &Value> {
        self.turns.as_array().into_iter().flatten()
    }

    fn waits(&self) -> Vec<(usize, &'static str, f64)> {
        let mut waits = Vec::new();
        for timing in &self.timings {
            let answer = timing.used_tool.then_some(Measure::Answer);
            for measure in [Measure::VoiceToVoice].into_iter().chain(answer) {
                waits.extend(timing.get(measure).map(|ms| (timing.turn_index, measure.name(), ms)));
            }
        }
        if self.run.kind != ScenarioKind::Script {
            // Such calls differ turn by turn, so each gives its median.
            waits.retain(|wait| wait.1 == Measure::VoiceToVoice.name());
            waits.sort_by(|a, b| a.2.total_cmp(&b.2));
            return Vec::from_iter(waits.get(waits.len() / 2).map(|&(_, name, ms)| (0, name, ms)));
        }
        // A typed turn has only its length, which is the bot's unless a judge took part of it.
        let is_typed = self.clock.mic_late_max_ms.is_none();
        for (index, turn) in self.scripted_turns().enumerate().filter(|_| is_typed) {
            let mut checks = turn["expectations"].as_array().into_iter().flatten();
            let is_judged = checks.any(|check| !check["judgements"][0].is_null());
            if turn["status"] == "passed" && turn["input"].is_string() && !is_judged {
                waits.extend(turn["duration_ms"].as_f64().map(|ms| (index, "duration_ms", ms)));
            }
        }
        waits
    }

    /// What the record alone has of it.
    fn conversation(&self) -> Vec<Message> {
        let turns = self.scripted_turns().flat_map(|turn| {
            let said = turn["input"].as_str().map(|text| Message::User { content: text.into() });
            let checks = turn["expectations"].as_array().into_iter().flatten();
            let heard =
                checks.filter_map(|check| check["matched"].as_str().filter(|it| !it.is_empty()));
            said.into_iter().chain(heard.map(|text| Message::Assistant { content: text.into() }))
        });
        self.messages.iter().cloned().chain(turns).collect()
    }
}
