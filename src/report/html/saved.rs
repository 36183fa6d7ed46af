//! A line of `results.jsonl` and its saved call, as far as a page shows them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::conversation::Message;
use crate::judge::{Answer, Finding};
use crate::measure::{Clock, Manners, Timing};
use crate::models::sha256_hex;
use crate::outcome::{EndCall, Ending, EngineNames, FailureKind, SecondLook, Status, TurnStatus};
use crate::report::results::{SCHEMA, masked_if_url};
use crate::scenario::{Measure, Modality};
use crate::store::StoreError;
use crate::store::call_folder::{read_timeline, saved_scenario};
use crate::timeline::{Happening, Timeline};

/// The most characters of a scenario's name in a run's anchor.
const LONGEST_SLUG: usize = 60;

/// What a page shows of a call's folder, but for its recording.
pub(super) struct SavedCall {
    /// The timeline, less its entry for each frame of audio.
    pub(super) timeline: Timeline,
    /// Whether the bot was to speak its replies.
    pub(super) is_bot_aloud: bool,
}

impl SavedCall {
    pub(super) fn open(dir: &Path) -> Result<Self, StoreError> {
        let is_frame =
            |it: &_| matches!(it, Happening::MicFrame { .. } | Happening::BotAudio { .. });
        Ok(Self {
            timeline: read_timeline(dir, |it| !is_frame(it))?,
            is_bot_aloud: saved_scenario(dir)?.judge.modality == Modality::Audio,
        })
    }
}

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct SavedRecord {
    /// The bot's name.
    #[serde(deserialize_with = "masked_if_url")]
    pub(super) name: String,
    pub(super) scenario: String,
    #[serde(default, skip_serializing)]
    pub(super) matrix: BTreeMap<String, String>,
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
    ring_ms: Option<f64>,
    rtp: Option<crate::timeline::PacketStats>,
    #[serde(skip_serializing)]
    pub(super) timings: Vec<Timing>,
    pub(super) clock: Clock,
    engines: EngineNames,
    bot_errors: Vec<String>,
    #[serde(default)]
    bot_log_tail: Vec<String>,
    pub(super) call: Option<PathBuf>,

    // Only a simulation or a recording has these.
    ended_by: Option<Ending>,
    end_call: Option<EndCall>,
    seed: Option<u32>,
    manners: Option<Manners>,
    longest_silence_ms: Option<f64>,
    #[serde(default)]
    invalid_calls: Vec<String>,
    success: Option<String>,
    succeeded: Option<bool>,
    reason: Option<String>,
    confidence: Option<f64>,
    #[serde(default)]
    findings: Vec<Finding>,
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
    #[serde(default)]
    second_looks: Vec<SecondLook>,
    own_text: Option<String>,
}

#[derive(Debug, Deserialize, Serialize)]
struct SavedJudgement {
    criterion: String,
    verdict: Answer,
    confidence: f64,
    unsure: bool,
    #[serde(default)]
    findings: Vec<Finding>,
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
    #[serde(default)]
    findings: Vec<Finding>,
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

    /// The run's id in a page. It does not depend on the other runs there, so a link still holds
    /// once shards are merged or more runs have ended.
    pub(super) fn anchor(&self) -> String {
        let words = self.scenario.split(|it: char| !it.is_ascii_alphanumeric());
        let mut slug = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
        slug.truncate(LONGEST_SLUG);
        let Self { name, scenario, attempt, started_at, .. } = self;
        let digest = sha256_hex(format!("{name}\0{scenario}\0{attempt}\0{started_at}").as_bytes());
        format!("{slug}.{}", &digest[..8])
    }

    /// The turns of a script; a simulation has none.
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

    /// The run's place in a page's order: the lower, the more it needs a look.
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
