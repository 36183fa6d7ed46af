//! One line of `results.jsonl`: Pipecat's record, and more.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::explain::deciding_failure;
use super::files::Artifacts;
use super::results::SCHEMA;
use super::simulation::SimulationRecord;
use crate::judge::{Answer, Finding};
use crate::measure::{Clock, Timing};
use crate::outcome::{
    Ending, EngineNames, ExpectationOutcome, Failure, FailureKind, Judgement, SecondLook, Status,
    TurnOutcome, TurnStatus,
};
use crate::scenario::EventKind;
use crate::suite::{RunId, RunResult, ScenarioKind};
use crate::timeline::PacketStats;

/// The fields are written out here, apart from the outcome's own, since readers rely on each.
#[derive(Serialize)]
pub(super) struct Record<'a> {
    schema: u32,
    bot: &'a str,
    name: &'a str,
    scenario: &'a str,
    kind: ScenarioKind,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    matrix: &'a BTreeMap<String, String>,
    attempt: usize,
    status: Status,
    passed: bool,
    skipped: Option<&'a str>,
    error: Option<&'a str>,
    unsure: bool,
    started_at: jiff::Timestamp,
    duration_ms: u64,
    failures: Vec<FailureRecord<'a>>,
    #[serde(flatten)]
    plot: PlotRecord<'a>,
    greeting_ms: Option<f64>,
    ring_ms: Option<f64>,
    rtp: Option<PacketStats>,
    timings: &'a [Timing],
    clock: &'a Clock,
    engines: &'a EngineNames,
    bot_metrics: &'a [Value],
    bot_errors: &'a [String],
    bot_log_tail: &'a [String],
    /// The call's folder, from the run folder, so that the run folder can be moved.
    call: Option<String>,
    artifacts: BTreeMap<&'static str, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    events_seen: Option<&'a [Value]>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum PlotRecord<'a> {
    Script { turns: Vec<TurnRecord<'a>> },
    Simulation(Box<SimulationRecord<'a>>),
}

#[derive(Serialize)]
struct FailureRecord<'a> {
    turn_index: i64,
    expectation_index: i64,
    event_name: &'a str,
    kind: FailureKind,
    reason: &'a str,
    expected: Option<&'a str>,
    heard: Option<&'a str>,
    hint: Option<&'a str>,
    file: Option<String>,
    line: Option<u32>,
    source: Option<&'a str>,
    last_events: &'a [String],
}

#[derive(Serialize)]
struct TurnRecord<'a> {
    turn_index: usize,
    input: Option<&'a str>,
    status: TurnStatus,
    duration_ms: u64,
    expectations: Vec<ExpectationRecord<'a>>,
}

#[derive(Serialize)]
struct ExpectationRecord<'a> {
    expectation_index: usize,
    event_name: EventKind,
    passed: bool,
    matched: &'a str,
    judgements: Vec<JudgementRecord<'a>>,
    second_looks: &'a [SecondLook],
    own_text: Option<&'a str>,
}

#[derive(Serialize)]
struct JudgementRecord<'a> {
    criterion: &'a str,
    verdict: Answer,
    confidence: f64,
    probabilities: &'a BTreeMap<Answer, f64>,
    unsure: bool,
    findings: &'a [Finding],
    reason: Option<&'a str>,
}

impl<'a> Record<'a> {
    pub(super) fn new(id: &'a RunId, result: &'a RunResult, artifacts: Artifacts) -> Self {
        let outcome = &result.outcome;
        let status = outcome.status();
        // Pipecat gives a simulation that never came to a verdict an error, whoever was at fault.
        let unscored = id.kind != ScenarioKind::Script
            && outcome.simulation.as_ref().is_none_or(|it| it.ended_by == Ending::Error);
        let error = deciding_failure(outcome).filter(|_| status == Status::Error || unscored);
        let plot = match id.kind {
            ScenarioKind::Script => {
                PlotRecord::Script { turns: outcome.turns.iter().map(Into::into).collect() }
            }
            ScenarioKind::Simulation | ScenarioKind::Recording => {
                let record =
                    SimulationRecord::new(outcome, error.map(|it| it.kind), &result.invalid);
                PlotRecord::Simulation(record.into())
            }
        };
        Self {
            schema: SCHEMA,
            bot: &id.bot,
            name: &id.label,
            scenario: &id.scenario,
            kind: id.kind,
            matrix: &id.variables,
            attempt: id.attempt,
            status,
            passed: outcome.passed(),
            skipped: outcome.skipped.as_deref(),
            error: error.map(|failure| failure.reason.as_str()),
            unsure: outcome.unsure(),
            started_at: result.started_at,
            duration_ms: result.duration_ms,
            failures: outcome.failures.iter().map(Into::into).collect(),
            plot,
            greeting_ms: outcome.greeting_ms,
            ring_ms: outcome.ring_ms,
            rtp: outcome.rtp,
            timings: &outcome.timings,
            clock: &outcome.clock,
            engines: &outcome.engines,
            bot_metrics: &outcome.bot_metrics,
            bot_errors: &outcome.bot_errors,
            bot_log_tail: &result.bot_log_tail,
            call: artifacts.call.as_deref().map(text_of),
            artifacts: artifacts.files.iter().map(|(&key, path)| (key, text_of(path))).collect(),
            events_seen: (!outcome.passed()).then_some(&outcome.events_seen),
        }
    }

    pub(super) fn line(&self) -> String {
        serde_json::to_string(self).expect("a record has only text for keys and paths") + "\n"
    }
}

/// A run's line of `results.jsonl`, naming no files.
pub(crate) fn record_line(id: &RunId, result: &RunResult) -> String {
    Record::new(id, result, Default::default()).line()
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl<'a> From<&'a Failure> for FailureRecord<'a> {
    fn from(failure: &'a Failure) -> Self {
        let or_minus_one = |index: Option<usize>| index.map_or(-1, |index| index as i64);
        Self {
            turn_index: or_minus_one(failure.turn_index),
            expectation_index: or_minus_one(failure.expectation_index),
            event_name: &failure.event_name,
            kind: failure.kind,
            reason: &failure.reason,
            expected: failure.expected.as_deref(),
            heard: failure.heard.as_deref(),
            hint: failure.hint.as_deref(),
            file: failure.location.as_ref().map(|place| text_of(&place.file)),
            line: failure.location.as_ref().map(|place| place.line),
            source: failure.location.as_ref().map(|place| place.source.as_str()),
            last_events: &failure.last_events,
        }
    }
}

impl<'a> From<&'a TurnOutcome> for TurnRecord<'a> {
    fn from(turn: &'a TurnOutcome) -> Self {
        Self {
            turn_index: turn.turn_index,
            input: turn.input.as_deref(),
            status: turn.status,
            duration_ms: turn.duration_ms,
            expectations: turn.expectations.iter().map(Into::into).collect(),
        }
    }
}

impl<'a> From<&'a ExpectationOutcome> for ExpectationRecord<'a> {
    fn from(expectation: &'a ExpectationOutcome) -> Self {
        Self {
            expectation_index: expectation.expectation_index,
            event_name: expectation.event_name,
            passed: expectation.passed,
            matched: &expectation.matched,
            judgements: expectation.judgements.iter().map(Into::into).collect(),
            second_looks: &expectation.second_looks,
            own_text: expectation.own_text.as_deref(),
        }
    }
}

impl<'a> From<&'a Judgement> for JudgementRecord<'a> {
    fn from(Judgement { question, verdict, findings, reason }: &'a Judgement) -> Self {
        Self {
            criterion: &question.criterion,
            verdict: verdict.answer,
            confidence: verdict.confidence,
            probabilities: &verdict.probabilities,
            unsure: verdict.unsure,
            findings,
            reason: reason.as_deref(),
        }
    }
}
