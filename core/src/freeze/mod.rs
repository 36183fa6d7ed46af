//! From a simulated or recorded call to a scripted scenario that says the same words.
//!
//! A script checks replies, not a whole call. So each check of the whole call's goes on the turn
//! where the bot met or missed it.

mod file;
mod overlaps;

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use crate::assess::Pairing;
use crate::caller::{HESITATION, HESITATION_MARK};
use crate::conversation::Message;
use crate::measure::{Manners, TIME_TO_TALK_ON, TIME_TO_YIELD, millis};
use crate::outcome::{Assessment, Ending};
use crate::scenario::{
    EventKind, ExpectedCall, Intent, Measure, Modality, Phrases, Quantity, Scenario, Scoring,
};
use crate::text::mentions_written;
use crate::timeline::{Sent, Timeline, ToolCall};
use overlaps::send_after;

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
    contains: Vec<&'a str>,
    excludes: Vec<&'a str>,
    sent: Option<&'a Sent>,
    /// The backchannels over the reply that are said again.
    backchannels: Vec<&'a Sent>,
    /// Whether the caller talks over the reply, so that only its start is waited for.
    is_cut: bool,
}

/// `recording_of` names the audio file of a send that is not to be synthesized.
pub fn freeze(
    scenario: &Scenario,
    timeline: &Timeline,
    conversation: &[Message],
    assessment: &Assessment,
    ended_by: Ending,
    recording_of: &dyn Fn(&Sent) -> Option<String>,
) -> Frozen {
    let mut exchanges = exchanges(conversation);
    let said =
        timeline.sends.iter().filter(|it| it.text().is_some() && it.intent != Intent::Backchannel);
    for (exchange, sent) in exchanges.iter_mut().filter(|one| one.said.is_some()).zip(said) {
        exchange.sent = Some(sent);
        exchange.answers_after_tool =
            !exchange.called.is_empty() && answers_after_tool(timeline, sent);
    }
    if let Some(last) = exchanges.last_mut() {
        last.is_owed_a_reply = ended_by == Ending::Silence;
    }
    let deciding = deciding_exchange(&exchanges, scenario.success());
    exchanges[deciding].criteria.extend(Some(scenario.success()).filter(|it| !it.is_empty()));

    let mut budgets: Map<_, _> = (scenario.budgets.iter())
        .map(|budget| (budget.measure.name().into(), json!(millis(budget.limit) as u64)))
        .collect();
    let mut left_out = Vec::new();
    for metric in scenario.metrics() {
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
            Scoring::Words { contains, excludes } => {
                for phrase in contains.iter().flat_map(Phrases::iter) {
                    let has_it = |one: &SpokenExchange| {
                        mentions_written(one.reply.unwrap_or_default(), phrase)
                    };
                    let place = exchanges.iter().position(has_it).unwrap_or(deciding);
                    exchanges[place].contains.push(phrase);
                }
                let forbidden = excludes.iter().flat_map(Phrases::iter);
                exchanges.iter_mut().for_each(|one| one.excludes.extend(forbidden.clone()));
            }
            Scoring::Measured {
                quantity: Quantity::Yielded | Quantity::TalkedOn | Quantity::CutIn,
                ..
            } => {}
            _ => left_out.push(metric.name.clone()),
        }
    }
    place_overlaps(timeline, &mut exchanges);
    for cut in exchanges.iter().filter(|one| one.is_cut) {
        let said =
            cut.excludes.iter().filter(|it| mentions_written(cut.reply.unwrap_or_default(), it));
        left_out.extend(said.map(|phrase| format!("{phrase:?} in a reply that is talked over")));
    }
    let turns = turns(scenario, timeline, &exchanges, recording_of);
    if !exchanges.iter().filter_map(|one| one.sent).any(|it| it.intent == Intent::Interruption) {
        budgets.shift_remove(Measure::BargeInStop.name());
    }

    Frozen { file: file::of(scenario, budgets, turns), left_out }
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

/// A reply that is talked over cannot be checked whole. What is asked of an interrupted one is
/// asked of the next, and one with checks is heard without its backchannels.
fn place_overlaps<'a>(timeline: &'a Timeline, exchanges: &mut [SpokenExchange<'a>]) {
    for place in 0..exchanges.len() {
        let (exchange, later) = exchanges[place..].split_first_mut().expect("it is within them");
        let next = later.first_mut().and_then(|next| Some((next.sent?, next)));
        let span =
            exchange.sent.map_or(0, |it| it.turn)..next.as_ref().map_or(usize::MAX, |it| it.0.turn);
        if let Some((_, next)) = next.filter(|it| it.0.intent == Intent::Interruption) {
            next.criteria.append(&mut exchange.criteria);
            next.contains.append(&mut exchange.contains);
            exchange.is_cut = true;
        }
        if exchange.criteria.is_empty()
            && exchange.contains.is_empty()
            && exchange.excludes.is_empty()
        {
            let within = timeline.sends.iter().filter(|sent| span.contains(&sent.turn));
            let is_test = |it: &&Sent| {
                it.intent == Intent::Backchannel && Manners::at(timeline, it).is_some()
            };
            exchange.backchannels = within.filter(is_test).collect();
            exchange.is_cut |= !exchange.backchannels.is_empty();
        }
    }
}

fn turns(
    scenario: &Scenario,
    timeline: &Timeline,
    exchanges: &[SpokenExchange<'_>],
    recording_of: &dyn Fn(&Sent) -> Option<String>,
) -> Vec<Value> {
    let is_bounded = |wanted| {
        let mut scorings = scenario.metrics().iter().map(|metric| &metric.scoring);
        scorings.any(|it| matches!(it, Scoring::Measured { quantity, .. } if *quantity == wanted))
    };
    let talks_on = |sent: &Sent| {
        let within = (sent.end() - sent.start() + TIME_TO_TALK_ON).as_millis() as u64;
        vec![json!({"event": "bot_stopped_speaking", "absent": true, "within_ms": within})]
    };
    let all = exchanges.iter().flat_map(|exchange| {
        let backchannels = exchange.backchannels.iter().map(|&sent| (Some(sent), talks_on(sent)));
        [(exchange.sent, expectations(exchange))].into_iter().chain(backchannels)
    });
    let (mut turns, mut previous) = (Vec::new(), None);
    for (sent, expect) in all.filter(|(sent, expect)| sent.is_some() || !expect.is_empty()) {
        let budgets = match sent.map(|sent| sent.intent) {
            Some(Intent::Interruption) if is_bounded(Quantity::Yielded) => {
                json!({"barge_in_stop_ms": TIME_TO_YIELD.as_millis() as u64})
            }
            Some(Intent::Hesitation) if is_bounded(Quantity::CutIn) => json!({"talk_over_ms": 0}),
            _ => Value::Null,
        };
        let is_aloud = scenario.judge.modality == Modality::Audio;
        turns.push(json!({
            "user": sent.map(words),
            "audio": sent.and_then(recording_of),
            "send_after": sent.filter(|_| is_aloud).and_then(|it| send_after(timeline, it, previous)),
            "budgets": budgets,
            "expect": (!expect.is_empty()).then_some(expect),
        }));
        previous = sent;
    }
    turns
}

fn words(sent: &Sent) -> Value {
    match sent.text().and_then(|text| text.split_once(HESITATION_MARK)) {
        Some((first, rest)) if sent.intent == Intent::Hesitation => {
            json!([format!("{first},"), {"pause_ms": HESITATION.as_millis() as u64}, rest])
        }
        _ => json!(sent.text()),
    }
}

fn expectations(exchange: &SpokenExchange<'_>) -> Vec<Value> {
    let mut expect = Vec::new();
    if !exchange.calls.is_empty() {
        let calls = exchange.calls.iter().map(|call| json!({"name": call.name, "args": call.args}));
        expect.push(json!({"event": "function_call", "calls": Vec::from_iter(calls)}));
    }
    let listed = |phrases: &[&str]| (!phrases.is_empty()).then(|| json!(phrases));
    let has_checks = !(exchange.criteria.is_empty() && exchange.contains.is_empty());
    if exchange.is_cut {
        expect.push(json!({"event": "bot_started_speaking", "check_from": (!expect.is_empty()).then_some("turn_start")}));
    // A filler would meet a bare `response`, and the next turn would cut the answer off.
    } else if exchange.answers_after_tool
        && !exchange.forbids_calls
        && !has_checks
        && exchange.excludes.is_empty()
    {
        let names = Vec::from_iter(exchange.called.iter().map(|call| &call.name));
        expect.push(json!({"event": "function_call_stopped", "calls": names}));
        expect.push(json!({"event": "response"}));
    } else if exchange.reply.is_some() || exchange.is_owed_a_reply || has_checks {
        expect.push(json!({
            "event": "response",
            "check_from": (!expect.is_empty()).then_some("turn_start"),
            "eval": (!exchange.criteria.is_empty()).then(|| exchange.criteria.join("; ")),
            "text_contains": listed(&exchange.contains),
            "text_excludes": listed(&exchange.excludes),
        }));
    }
    expect
        .extend(exchange.forbids_calls.then(|| json!({"event": "function_call", "absent": true})));
    expect
}
