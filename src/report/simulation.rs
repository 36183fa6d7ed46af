//! A simulated call or a judged conversation: its fields in a record.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::conversation::Message;
use crate::judge::{Answer, Finding};
use crate::measure::Manners;
use crate::outcome::{Assessment, EndCall, Ending, FailureKind, Judgement, MetricOutcome, Outcome};

/// What Pipecat's record of a simulation has in place of a script's turns, and more.
#[derive(Serialize)]
pub(super) struct SimulationRecord<'a> {
    #[serde(flatten)]
    assessment: AssessmentRecord<'a>,
    failure_kind: Option<FailureKind>,
    ended_by: Ending,
    turns: usize,
    end_call: Option<&'a EndCall>,
    messages: Vec<&'a Message>,
    seed: Option<u32>,
    retries: usize,
    caller_pauses_ms: &'a [f64],
    manners: Manners,
    longest_silence_ms: Option<f64>,
    invalid_calls: &'a [String],
}

#[derive(Serialize, Default)]
pub(super) struct AssessmentRecord<'a> {
    success: &'a str,
    succeeded: bool,
    reason: &'a str,
    confidence: Option<f64>,
    probabilities: BTreeMap<Answer, f64>,
    findings: &'a [Finding],
    metrics: Vec<MetricRecord<'a>>,
}

#[derive(Serialize)]
struct MetricRecord<'a> {
    name: &'a str,
    criterion: Option<&'a str>,
    score: Option<f64>,
    passed: bool,
    min_score: Option<f64>,
    value: Option<f64>,
    reason: &'a str,
    failure_kind: Option<FailureKind>,
    verdicts: Vec<VerdictRecord<'a>>,
}

#[derive(Serialize)]
struct VerdictRecord<'a> {
    turn: usize,
    passed: bool,
    verdict: &'static str,
    confidence: Option<f64>,
    probabilities: BTreeMap<Answer, f64>,
    unsure: bool,
    findings: &'a [Finding],
    reason: String,
    text: &'a str,
}

impl<'a> SimulationRecord<'a> {
    /// A run that never reached its session has the fields too.
    pub(super) fn new(
        outcome: &'a Outcome,
        failure_kind: Option<FailureKind>,
        invalid_calls: &'a [String],
    ) -> Self {
        let (simulated, conversation) = (outcome.simulation.as_ref(), &outcome.conversation);
        let assessment = simulated.map(|it| AssessmentRecord::new(&it.assessment, conversation));
        let said = conversation.iter().filter(|one| !matches!(one, Message::ToolCall { .. }));
        Self {
            assessment: assessment.unwrap_or_default(),
            failure_kind,
            ended_by: simulated.map_or(Ending::Error, |it| it.ended_by),
            turns: simulated.map_or(0, |it| it.turns),
            end_call: simulated.and_then(|it| it.end_call.as_ref()),
            messages: said.collect(),
            seed: simulated.filter(|it| it.ended_by != Ending::Recording).map(|it| it.seed),
            manners: simulated.map(|it| it.manners).unwrap_or_default(),
            longest_silence_ms: simulated.and_then(|it| it.longest_silence_ms),
            invalid_calls,
            retries: simulated.map_or(0, |it| it.retries),
            caller_pauses_ms: simulated.map_or(&[], |it| &it.caller_pauses_ms),
        }
    }
}

impl<'a> AssessmentRecord<'a> {
    pub(super) fn new(assessment: &'a Assessment, conversation: &'a [Message]) -> Self {
        let Assessment { success, succeeded, reason, goal, metrics } = assessment;
        Self {
            success,
            succeeded: *succeeded,
            reason,
            confidence: goal.as_ref().map(|goal| goal.verdict.confidence),
            probabilities: probabilities(goal.as_ref()),
            findings: goal.as_ref().map_or(&[], |goal| &goal.findings),
            metrics: metrics.iter().map(|metric| metric_record(metric, conversation)).collect(),
        }
    }
}

fn metric_record<'a>(metric: &'a MetricOutcome, conversation: &'a [Message]) -> MetricRecord<'a> {
    let replies = conversation.iter().filter_map(|message| match message {
        Message::Assistant { content } => Some(content.as_str()),
        _ => None,
    });
    let verdicts = (1..).zip(&metric.verdicts).zip(replies).map(|((turn, ruling), text)| {
        let verdict = ruling.as_ref().ok().map(|one| &one.verdict);
        let passed = verdict.map(|verdict| verdict.passed());
        VerdictRecord {
            turn,
            passed: passed == Some(true),
            verdict: passed.map_or("none", |passed| if passed { "yes" } else { "no" }),
            confidence: verdict.map(|verdict| verdict.confidence),
            probabilities: probabilities(ruling.as_ref().ok()),
            unsure: verdict.is_some_and(|verdict| verdict.unsure),
            findings: ruling.as_ref().map_or(&[], |one| &one.findings),
            reason: ruling.as_ref().map_or_else(String::clone, Judgement::grounds),
            text,
        }
    });
    MetricRecord {
        name: &metric.name,
        criterion: metric.criterion.as_deref(),
        score: metric.score,
        passed: metric.failure_kind.is_none(),
        min_score: metric.min_score,
        value: metric.value,
        reason: &metric.reason,
        failure_kind: metric.failure_kind,
        verdicts: verdicts.collect(),
    }
}

fn probabilities(judgement: Option<&Judgement>) -> BTreeMap<Answer, f64> {
    judgement.map(|one| one.verdict.probabilities.clone()).unwrap_or_default()
}
