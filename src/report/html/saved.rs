//! A line of `results.jsonl`, as far as a page shows it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::conversation::Message;
use crate::judge::Answer;
use crate::measure::{Clock, Timing};
use crate::outcome::{EndCall, Ending, EngineNames, FailureKind, Status, TurnStatus};
use crate::report::results::SCHEMA;
use crate::scenario::Measure;

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct SavedRecord {
    /// The bot's.
    pub(super) name: String,
    pub(super) scenario: String,
    pub(super) attempt: usize,
    pub(super) status: Status,
    skipped: Option<String>,
    pub(super) unsure: bool,
    pub(super) started_at: jiff::Timestamp,
    pub(super) duration_ms: u64,
    pub(super) failures: Vec<SavedFailure>,
    #[serde(skip_serializing)]
    turns: Turns,
    greeting_ms: Option<f64>,
    #[serde(skip_serializing)]
    pub(super) timings: Vec<Timing>,
    pub(super) clock: Clock,
    engines: EngineNames,
    bot_errors: Vec<String>,
    #[serde(default)]
    bot_log_tail: Vec<String>,
    pub(super) call: Option<PathBuf>,

    // A simulation's.
    ended_by: Option<Ending>,
    end_call: Option<EndCall>,
    seed: Option<u32>,
    success: Option<String>,
    succeeded: Option<bool>,
    reason: Option<String>,
    confidence: Option<f64>,
    #[serde(default)]
    metrics: Vec<SavedMetric>,
    #[serde(default, skip_serializing)]
    pub(super) messages: Vec<Message>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Turns {
    Scripted(Vec<SavedTurn>),
    Counted(usize),
}

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct SavedFailure {
    /// -1 for the whole call.
    pub(super) turn_index: i64,
    event_name: String,
    pub(super) kind: FailureKind,
    pub(super) reason: String,
    expected: Option<String>,
    heard: Option<String>,
    hint: Option<String>,
    file: Option<String>,
    line: Option<u32>,
    source: Option<String>,
    #[serde(default)]
    last_events: Vec<String>,
}

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct SavedTurn {
    pub(super) turn_index: usize,
    pub(super) input: Option<String>,
    pub(super) status: TurnStatus,
    expectations: Vec<SavedExpectation>,
}

#[derive(Debug, Deserialize, Serialize)]
struct SavedExpectation {
    event_name: String,
    passed: bool,
    matched: String,
    judgements: Vec<SavedJudgement>,
}

#[derive(Debug, Deserialize, Serialize)]
struct SavedJudgement {
    criterion: String,
    verdict: Answer,
    confidence: f64,
    unsure: bool,
    reason: Option<String>,
}

#[derive(Debug, Deserialize, Serialize)]
struct SavedMetric {
    name: String,
    criterion: Option<String>,
    score: Option<f64>,
    passed: bool,
    min_score: Option<f64>,
    reason: String,
    verdicts: Vec<SavedVerdict>,
}

#[derive(Debug, Deserialize, Serialize)]
struct SavedVerdict {
    turn: usize,
    verdict: String,
    unsure: bool,
    reason: String,
    text: String,
}

impl SavedRecord {
    pub(super) fn parse(line: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Stamp {
            schema: u32,
        }
        let damaged = |error: serde_json::Error| {
            let why = error.to_string().replace(" line 1 column", " column");
            format!("it is damaged, or not voxcheck's: {why}")
        };
        let Stamp { schema } = serde_json::from_str(line).map_err(damaged)?;
        if schema > SCHEMA {
            return Err(format!("its schema is {schema}: open it with a newer voxcheck"));
        }
        serde_json::from_str(line).map_err(damaged)
    }

    /// None in a simulation.
    pub(super) fn scripted_turns(&self) -> &[SavedTurn] {
        match &self.turns {
            Turns::Scripted(turns) => turns,
            Turns::Counted(_) => &[],
        }
    }

    pub(super) fn turn_count(&self) -> usize {
        match &self.turns {
            Turns::Scripted(turns) => turns.len(),
            Turns::Counted(count) => *count,
        }
    }

    pub(super) fn turn(&self, index: usize) -> Option<&SavedTurn> {
        self.scripted_turns().get(index)
    }

    /// `voice_to_voice_ms` of each answered turn.
    pub(super) fn latencies(&self) -> impl Iterator<Item = f64> {
        self.timings.iter().filter_map(|timing| timing.get(Measure::VoiceToVoice))
    }

    /// The failure that gave the run its status.
    pub(super) fn deciding_failure(&self) -> Option<&SavedFailure> {
        let ours = self.status == Status::Error;
        self.failures.iter().find(|failure| failure.kind.is_ours() == ours)
    }

    /// What needs a look comes first.
    pub(super) fn rank(&self) -> u8 {
        match self.status {
            Status::Failed => 0,
            Status::Error => 1,
            Status::Passed if self.unsure || !self.clock.trusted => 2,
            Status::Passed => 3,
            Status::Skipped => 4,
        }
    }
}

impl SavedTurn {
    pub(super) fn was_run(&self) -> bool {
        self.status != TurnStatus::NotRun
    }
}
