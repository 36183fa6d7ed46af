//! From a simulated call to a scripted scenario that says the same words.
//!
//! A script checks replies, not a whole call. So each check of the simulation's goes on the turn
//! where the bot met or missed it.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use crate::assess::Pairing;
use crate::audio::line::{LineSettings, Noise, NoiseKind};
use crate::conversation::Message;
use crate::measure::millis;
use crate::outcome::{Assessment, Ending};
use crate::scenario::{
    EngineChoice, EventKind, ExpectedCall, Modality, Quantity, Scenario, Scoring, Simulation,
};
use crate::timeline::{Sent, Timeline, ToolCall};

/// Shorter words say little of what a reply is about.
const SHORTEST_KEYWORD: usize = 4;

/// A scripted scenario, as the data of its file.
pub struct Frozen {
    pub file: Value,
    /// The names of the metrics that a script cannot check.
    pub left_out: Vec<String>,
}

/// One turn of the caller's and the bot's answer to it. The greeting has no words of the caller's.
#[derive(Default)]
struct SpokenExchange<'a> {
    said: Option<&'a str>,
    reply: Option<&'a str>,
    called: Vec<ToolCall>,
    answers_after_tool: bool,
    /// Whether the call ended because the bot fell silent here.
    is_owed_a_reply: bool,
    criteria: Vec<&'a str>,
    calls: Vec<&'a ExpectedCall>,
    forbids_calls: bool,
}

pub fn freeze(
    scenario: &Scenario,
    simulation: &Simulation,
    timeline: &Timeline,
    conversation: &[Message],
    assessment: &Assessment,
    ended_by: Ending,
) -> Frozen {
    let mut exchanges = exchanges(conversation);
    for (exchange, sent) in
        exchanges.iter_mut().filter(|one| one.said.is_some()).zip(&timeline.sends)
    {
        exchange.answers_after_tool =
            !exchange.called.is_empty() && answers_after_tool(timeline, sent);
    }
    if let Some(last) = exchanges.last_mut() {
        last.is_owed_a_reply = ended_by == Ending::Silence;
    }
    let deciding = deciding_exchange(&exchanges, &simulation.success);
    exchanges[deciding].criteria.push(&simulation.success);

    let mut budgets: Map<_, _> = (scenario.budgets.iter())
        .map(|budget| (budget.measure.name().into(), json!(millis(budget.limit) as u64)))
        .collect();
    let mut left_out = Vec::new();
    for metric in &simulation.metrics {
        match &metric.scoring {
            Scoring::Judged { criterion, min_score: Some(_) } => {
                let outcome = assessment.metrics.iter().find(|one| one.name == metric.name);
                let failed = outcome.filter(|one| one.failure_kind.is_some());
                let verdicts = failed.into_iter().flat_map(|one| &one.verdicts);
                let replies = exchanges.iter_mut().filter(|one| one.reply.is_some());
                for (exchange, verdict) in replies.zip(verdicts) {
                    let missed = verdict.as_ref().is_ok_and(|one| !one.verdict.passed());
                    exchange.criteria.extend(missed.then_some(criterion.as_str()));
                }
                left_out.extend(failed.is_none().then(|| metric.name.clone()));
            }
            Scoring::Calls(listed) => place_calls(listed, &mut exchanges, deciding),
            Scoring::Measured { quantity: Quantity::Timing(measure), max: Some(max), .. } => {
                budgets.insert(measure.name().into(), json!(*max as u64));
            }
            _ => left_out.push(metric.name.clone()),
        }
    }

    let Scenario { name, user, judge, context, trigger_disconnect, .. } = scenario;
    let (speech, hearing) = (&user.speech, &judge.transcription);
    let voice = json!({"speaker": speech.speaker, "language": speech.language, "speed": speech.speed, "sample_rate": speech.sample_rate});
    let vocabulary = Some(&hearing.vocabulary).filter(|terms| !terms.is_empty());
    let ear = json!({"language": hearing.language, "vocabulary": vocabulary});
    let file = json!({
        "name": format!("{}_frozen", name.replace('/', "_")),
        "user": {
            "modality": user.modality,
            "speech": (user.modality == Modality::Audio).then(|| engine(&speech.engine, "voice", voice)),
        },
        "judge": {
            "modality": judge.modality,
            "transcription": (judge.modality == Modality::Audio)
                .then(|| engine(&hearing.engine, "model", ear)),
            "eval": engine(&judge.engine, "model", json!({})),
        },
        "line": scenario.line.as_ref().map(line),
        "context": (!context.is_empty()).then_some(context),
        "trigger_disconnect": trigger_disconnect.then_some(true),
        "budgets": budgets,
        "turns": Vec::from_iter(exchanges.iter().filter_map(turn)),
    });
    Frozen { file: without_blanks(file), left_out }
}

fn exchanges(conversation: &[Message]) -> Vec<SpokenExchange<'_>> {
    let mut exchanges = Vec::new();
    for messages in conversation.chunk_by(|_, next| !matches!(next, Message::User { .. })) {
        let called = messages.iter().filter_map(|message| message.tool_call(false)).collect();
        let mut exchange = SpokenExchange { called, ..SpokenExchange::default() };
        for message in messages {
            match message {
                Message::User { content } => exchange.said = Some(content),
                Message::Assistant { content } => exchange.reply = Some(content),
                Message::ToolCall { .. } => {}
            }
        }
        exchanges.push(exchange);
    }
    if exchanges.is_empty() { vec![SpokenExchange::default()] } else { exchanges }
}

fn answers_after_tool(timeline: &Timeline, sent: &Sent) -> bool {
    let until = timeline.turn_end(sent.turn);
    let result =
        timeline.events_of(EventKind::FunctionCallStopped, sent.start(), until).next_back();
    result.is_some_and(|result| {
        let mut runs = timeline.events_of(EventKind::LlmResponse, result.at, until);
        runs.any(|run| !run.text.trim().is_empty())
    })
}

/// The one whose reply has the most words of `success`, or else whose caller's turn has. Of equals
/// it is the last, but of a reply that the bot repeated, the first.
fn deciding_exchange(exchanges: &[SpokenExchange<'_>], success: &str) -> usize {
    let keywords = |text: &str| -> HashSet<String> {
        let words = text.split(|c: char| !c.is_alphanumeric());
        let telling = words.filter(|word| word.chars().count() >= SHORTEST_KEYWORD);
        telling.map(str::to_lowercase).collect()
    };
    let wanted = keywords(success);
    let shared =
        |text: Option<&str>| keywords(text.unwrap_or_default()).intersection(&wanted).count();
    let best =
        exchanges.iter().enumerate().max_by_key(|(_, one)| (shared(one.reply), shared(one.said)));
    let Some((last, SpokenExchange { reply, .. })) = best else { return 0 };
    exchanges.iter().position(|one| reply.is_some() && one.reply == *reply).unwrap_or(last)
}

/// Expects each listed call where it was made, or else where the goal is checked, and forbids
/// further calls wherever one was made beyond those listed.
fn place_calls<'a>(
    listed: &'a [ExpectedCall],
    exchanges: &mut [SpokenExchange<'a>],
    deciding: usize,
) {
    let made = exchanges
        .iter()
        .enumerate()
        .flat_map(|(index, one)| one.called.iter().map(move |call| (index, call.clone())));
    let (made_in, made): (Vec<_>, Vec<_>) = made.unzip();
    let pairing = Pairing::new(listed, made);
    for (call, partner) in listed.iter().zip(pairing.partners()) {
        let tried =
            || pairing.surplus().find(|(_, made)| made.name == call.name).map(|(place, _)| place);
        exchanges[partner.or_else(tried).map_or(deciding, |place| made_in[place])].calls.push(call);
    }
    for (place, _) in pairing.surplus() {
        exchanges[made_in[place]].forbids_calls = true;
    }
    exchanges[deciding].forbids_calls |= listed.is_empty();
}

fn turn(exchange: &SpokenExchange<'_>) -> Option<Value> {
    let mut expect = Vec::new();
    if !exchange.calls.is_empty() {
        let calls = exchange.calls.iter().map(|call| json!({"name": call.name, "args": call.args}));
        expect.push(json!({"event": "function_call", "calls": Vec::from_iter(calls)}));
    }
    // A filler would meet a bare `response`, and the next turn would cut the answer off.
    if exchange.answers_after_tool && !exchange.forbids_calls && exchange.criteria.is_empty() {
        let names = Vec::from_iter(exchange.called.iter().map(|call| &call.name));
        expect.push(json!({"event": "function_call_stopped", "calls": names}));
        expect.push(json!({"event": "response"}));
    } else if exchange.reply.is_some() || exchange.is_owed_a_reply || !exchange.criteria.is_empty()
    {
        expect.push(json!({
            "event": "response",
            "check_from": (!expect.is_empty()).then_some("turn_start"),
            "eval": (!exchange.criteria.is_empty()).then(|| exchange.criteria.join("; ")),
        }));
    }
    expect
        .extend(exchange.forbids_calls.then(|| json!({"event": "function_call", "absent": true})));
    let expect = (!expect.is_empty()).then_some(expect);
    (exchange.said.is_some() || expect.is_some())
        .then(|| json!({"user": exchange.said, "expect": expect}))
}

fn engine(choice: &EngineChoice, model_key: &str, mut block: Value) -> Value {
    block["service"] = json!(choice.service);
    block[model_key] = json!(choice.model);
    block["factory"] = json!(choice.factory);
    block
}

fn line(settings: &LineSettings) -> Value {
    let noise = settings.noise.as_ref().map(|Noise { kind, snr_db }| match kind {
        NoiseKind::File(path) => {
            // The frozen file may lie in another folder.
            let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
            json!({"file": path.to_string_lossy(), "snr_db": snr_db})
        }
        kind => json!({"kind": kind, "snr_db": snr_db}),
    });
    let LineSettings { preset, packet_loss, jitter_ms, seed, .. } = settings;
    json!({
        "preset": preset,
        "noise": noise,
        "packet_loss": packet_loss,
        "jitter_ms": jitter_ms,
        "seed": seed,
    })
}

/// Without the keys that have nothing under them. The user's own data stays as it is.
fn without_blanks(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_blanks).collect(),
        Value::Object(keys) => {
            let tidy = |(key, value): (String, Value)| {
                let is_data = key == "args" || key == "context";
                (key, if is_data { value } else { without_blanks(value) })
            };
            let is_blank =
                |value: &Value| value.is_null() || value.as_object().is_some_and(Map::is_empty);
            keys.into_iter().map(tidy).filter(|(_, value)| !is_blank(value)).collect()
        }
        other => other,
    }
}
