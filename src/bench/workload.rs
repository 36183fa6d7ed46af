//! What a benchmark asks of the bot: a scenario, and how many calls of it at once.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::engines::{EngineError, Engines};
use crate::models::{sha256_hex, sha256_of_file};
use crate::scenario::{
    Budget, EventKind, Expectation, Input, Measure, Modality, Plot, Scenario, Turn,
};
use crate::store::bench::Settings;
use crate::suite::{Plan, RunId, Shard, Work};
use crate::transport::shown_url;

/// How the calls are placed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Load {
    pub(crate) calls: usize,
    pub(crate) concurrency: usize,
    /// Calls that go first, and are not counted.
    pub(crate) warmup: usize,
    /// The time over which the first calls begin.
    pub(crate) ramp: Duration,
    pub(crate) settle: Duration,
    /// Whether the scenario's checks are made too.
    pub(crate) verify: bool,
    /// The shard whose share these calls are.
    pub(crate) shard: Option<Shard>,
}

/// A turn in which the caller speaks.
pub(super) struct SpokenTurn {
    pub(super) index: usize,
    pub(super) is_owed_a_reply: bool,
    pub(super) expects_tool: bool,
}

pub(crate) struct Workload {
    pub(crate) scenario: Arc<Scenario>,
    pub(crate) load: Load,
    /// Whether budgets, `absent` or `text_excludes` are set aside, which a user may take to be in force.
    pub(crate) drops_prohibitions: bool,
    pub(super) spoken: Vec<SpokenTurn>,
    /// Whether the caller waits for the bot's voice before it sends anything.
    pub(super) awaits_greeting: bool,
}

impl Workload {
    /// An error says why `scenario` cannot be timed.
    pub(crate) fn new(mut scenario: Scenario, mut load: Load) -> Result<Self, &'static str> {
        let Plot::Script(script) = &mut scenario.plot else {
            return Err("it is a simulation, whose calls all differ; `voxcheck freeze` turns one \
                        of them into a script");
        };
        if [scenario.user.modality, scenario.judge.modality] != [Modality::Audio; 2] {
            return Err("latency is measured from voice to voice; set `modality: audio` under \
                        both `user:` and `judge:`");
        }
        let is_bounded = |turn: &Turn| {
            !turn.budgets.is_empty()
                || turn.expect.iter().any(|it| it.absent || it.text_excludes.is_some())
        };
        let drops_prohibitions =
            !load.verify && (!scenario.budgets.is_empty() || script.turns.iter().any(is_bounded));
        let mut spoken = Vec::new();
        for index in 0..script.turns.len() {
            let is_cue = script.turns.get(index + 1).is_some_and(|next| next.send_after.is_some());
            let turn = &mut script.turns[index];
            // The next turn may cut this one short, unless this one waits for its reply.
            let is_owed_a_reply =
                if is_cue { turn.expects_a_reply() } else { turn.is_owed_a_reply() };
            if matches!(turn.input, Some(Input::Words(_) | Input::Recording { .. })) {
                let expects_tool = turn.expects(EventKind::FunctionCall);
                spoken.push(SpokenTurn { index, is_owed_a_reply, expects_tool });
            }
            if !load.verify {
                turn.expect = if is_cue { cues(turn) } else { any_reply(turn, is_owed_a_reply) };
                turn.budgets.clear();
            }
        }
        if !load.verify {
            scenario.budgets.clear();
        }
        // An unanswered turn fails its call, whatever the scenario checks.
        for owed in spoken.iter().filter(|turn| turn.is_owed_a_reply) {
            let budgets = &mut script.turns[owed.index].budgets;
            if budgets.iter().chain(&scenario.budgets).all(|it| it.measure != Measure::VoiceToVoice)
            {
                budgets.push(Budget::new(Measure::VoiceToVoice, Budget::ANY_FIGURE));
            }
        }
        let mut opening = script.turns.iter().take_while(|turn| turn.input.is_none());
        let awaits_greeting =
            opening.any(|turn| VOICE_EVENTS.into_iter().any(|event| turn.expects(event)));
        if spoken.is_empty() {
            return Err("the caller never speaks; give a turn `user:` or `audio:`");
        }
        if !spoken.iter().any(|turn| turn.is_owed_a_reply) {
            return Err("no spoken turn is owed a reply, so there is nothing to time");
        }
        load.concurrency = load.concurrency.min(load.calls);
        Ok(Self { scenario: scenario.into(), load, drops_prohibitions, spoken, awaits_greeting })
    }

    pub(crate) fn warmup_plan(&self, url: &str) -> Plan {
        self.calls_to(url, self.load.warmup)
    }

    /// The calls that are timed.
    pub(crate) fn plan(&self, url: &str) -> Plan {
        self.calls_to(url, self.load.calls)
    }

    fn calls_to(&self, url: &str, calls: usize) -> Plan {
        let only = RunId::only(&shown_url(url), &self.scenario);
        let mut plan = Plan::in_turn((1..=calls).map(|attempt| {
            // Numbered through all the shards, so that their files can be put side by side.
            let number = self.load.shard.map_or(attempt, |it| (attempt - 1) * it.count + it.number);
            let file_name = format!("{}__{number:03}", only.file_name);
            let work = Work::Call { scenario: self.scenario.clone(), url: url.to_owned() };
            (RunId { attempt, attempts: calls, file_name, ..only.clone() }, work)
        }));
        (plan.concurrency, plan.ramp) = (self.load.concurrency.min(calls), self.load.ramp);
        plan
    }

    /// What a baseline must share with this run. The bot's address and the number of calls may differ.
    pub(crate) fn settings(&self, engines: &Engines) -> Result<Settings, EngineError> {
        let voice = || Ok(Some(engines.speech(&self.scenario.user.speech)?.engine.name()));
        self.settings_with(engines.options().any_sound, voice)
    }

    /// The settings when the engines are a daemon's.
    pub(crate) fn settings_with(
        &self,
        any_sound: bool,
        voice: impl FnOnce() -> Result<Option<String>, EngineError>,
    ) -> Result<Settings, EngineError> {
        let Load { concurrency, warmup, ramp, settle, verify, .. } = self.load;
        let speech = &self.scenario.user.speech;
        let turns = match &self.scenario.plot {
            Plot::Script(script) => &script.turns[..],
            _ => &[],
        };
        let has_words = turns.iter().any(|turn| matches!(turn.input, Some(Input::Words(_))));
        let voice = has_words.then(voice).transpose()?;
        let sends =
            turns.iter().map(|turn| json!([turn.input, {"file": turn.image}, turn.send_after]));
        let scenario = json!(self.scenario);
        let settings = [
            ("concurrency", json!(concurrency)),
            ("warmup", json!(warmup)),
            (
                "ramp_ms",
                json!(if concurrency > 1 || self.load.shard.is_some() {
                    ramp.as_millis() as u64
                } else {
                    0
                }),
            ),
            ("settle_ms", json!(settle.as_millis() as u64)),
            ("verify", json!(verify)),
            ("any_sound", json!(any_sound)),
            ("voice", json!(voice)),
            ("speed", json!(speech.speed.to_string())),
            ("sample_rate", json!(self.scenario.speech_rate())),
            ("wire", json!(self.scenario.wire.unless_default())),
            ("turns", digest(sends.collect())),
            ("context", digest(scenario["context"].clone())),
            ("session", digest(json!(self.scenario.session_in_use()))),
            ("line", digest(scenario["line"].clone())),
        ];
        let given = settings.into_iter().filter(|(_, value)| !value.is_null());
        Ok(given.map(|(name, value)| (name.to_owned(), value)).collect())
    }
}

const VOICE_EVENTS: [EventKind; 4] = [
    EventKind::Response,
    EventKind::TtsResponse,
    EventKind::BotStartedSpeaking,
    EventKind::BotStoppedSpeaking,
];

/// The turn's events with no check on their content, since the next turn is timed from them.
fn cues(turn: &Turn) -> Vec<Expectation> {
    let bare = |one: &Expectation| Expectation {
        within: one.within,
        check_from: one.check_from,
        location: one.location.clone(),
        ..Expectation::new(one.event)
    };
    turn.expect.iter().filter(|one| !one.absent).map(bare).collect()
}

/// A wait for any sound, as long as the turn would have waited for the bot's words.
fn any_reply(turn: &Turn, is_owed: bool) -> Vec<Expectation> {
    let replies = turn.expect.iter().filter(|one| !one.absent && one.event == EventKind::Response);
    let deadlines: Option<Vec<_>> = replies.map(|one| one.within).collect();
    let reply = Expectation {
        within: deadlines.and_then(|deadlines| deadlines.into_iter().max()),
        location: turn.location.clone(),
        ..Expectation::new(EventKind::Response)
    };
    is_owed.then_some(reply).into_iter().collect()
}

/// A short stand-in for `value`, which is the same in any checkout; null for an empty one.
fn digest(mut value: Value) -> Value {
    forget_places(&mut value);
    let is_empty = value.is_null() || value == json!([]);
    json!((!is_empty).then(|| sha256_hex(value.to_string().as_bytes())[..12].to_owned()))
}

/// Drops where things were written, and puts each file's content in place of its path.
fn forget_places(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(forget_places),
        Value::Object(fields) => {
            fields.retain(|key, value| key != "location" && !value.is_null());
            for (key, value) in fields {
                match value.as_str().filter(|_| ["path", "file"].contains(&key.as_str())) {
                    Some(path) => *value = json!(sha256_of_file(Path::new(path)).ok()),
                    None => forget_places(value),
                }
            }
        }
        _ => {}
    }
}
