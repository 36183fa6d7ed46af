//! Tool calls: each listed one must be made, in any order.

use serde_json::Value;

use super::{Decision, Search, judgement};
use crate::conversation::Message;
use crate::engine::{Question, Subject};
use crate::outcome::{Failure, FailureKind, Judgement};
use crate::scenario::ExpectedCall;
use crate::script::reader::{Lapse, Read, Reader, Reading};
use crate::script::scope::{Cursor, Item, Pending, Wait};
use crate::timeline::{Event, Words};

pub(in crate::script) struct Calls {
    reader: Reader,
    /// Every call seen so far.
    seen: Vec<(Item, Event)>,
    /// For each listed call that is found, its place in `seen`.
    found: Vec<usize>,
    /// How many of `seen` are known not to be the next listed call.
    passed_over: usize,
    end: Cursor,
}

impl Calls {
    pub(super) fn new(search: &Search<'_>, reading: &Reading<'_>) -> Self {
        let reader = Reader::new(search.expectation.event, search.from, &reading.scope);
        Self { reader, seen: Vec::new(), found: Vec::new(), passed_over: 0, end: search.from }
    }

    pub(super) fn poll(&mut self, search: &Search<'_>, reading: Reading<'_>) -> Pending<Decision> {
        let any_call = [ExpectedCall::default()];
        let listed = Some(search.expectation.calls.as_slice())
            .filter(|calls| !calls.is_empty())
            .unwrap_or(&any_call);
        while let Some(wanted) = listed.get(self.found.len()) {
            let is_it =
                |&place: &usize| !self.found.contains(&place) && fits(&self.seen[place].1, wanted);
            if let Some(place) = (self.passed_over..self.seen.len()).find(is_it) {
                self.found.push(place);
                self.passed_over = 0;
                continue;
            }
            self.passed_over = self.seen.len();
            match self.reader.next(reading, search.deadline)? {
                Read::Segment(segment) => {
                    self.end = segment.end;
                    self.seen.extend(segment.event.map(|call| (segment.item, call.clone())));
                }
                Read::Lapsed(lapse) => return Ok(self.not_made(wanted, &lapse, search, &reading)),
                Read::StretchEnded(_) => {}
            }
        }
        let (claims, calls): (Vec<_>, Vec<_>) =
            self.found.iter().map(|&place| (self.seen[place].0, &self.seen[place].1)).unzip();
        let names: Vec<_> = calls.iter().map(|call| call.call_name().unwrap_or("?")).collect();
        let mut decision = Decision {
            result: Ok(names.join(", ")),
            end: self.end,
            known: self.end.at,
            claims,
            judgements: Vec::new(),
        };
        let Some(criterion) = &search.expectation.eval else { return Ok(decision) };
        for call in calls {
            let judged = judge_call(call, criterion, &reading)?;
            let passed = judged.verdict.passed();
            decision.judgements.push(judged);
            if !passed {
                let reason = format!("the judge said no to {} on {criterion:?}", call.summary());
                let (expected, heard) = (Some(criterion.clone()), Some(call.summary()));
                decision.result = Err(Failure {
                    expected,
                    heard,
                    ..search.failure(FailureKind::JudgeNo, reason)
                });
                break;
            }
        }
        Ok(decision)
    }

    fn not_made(
        &self,
        wanted: &ExpectedCall,
        lapse: &Lapse,
        search: &Search<'_>,
        reading: &Reading<'_>,
    ) -> Decision {
        let unused = self.seen.iter().enumerate().filter(|(place, _)| !self.found.contains(place));
        let others: Vec<_> = unused.map(|(_, (_, call))| call).collect();
        let heard = others.iter().map(|call| call.summary()).collect::<Vec<_>>().join(", ");
        let name = wanted.name.as_deref().unwrap_or("any function");
        let expected = format!("{name}({})", Value::from(wanted.args.clone()));
        let failure = search.lapsed(lapse, || {
            if others.iter().any(|call| has_name(call.call_name(), wanted)) {
                let reason =
                    format!("no call had the arguments of {expected}; the bot called {heard}");
                search.failure(FailureKind::FunctionArgsMismatch, reason)
            } else {
                let reason =
                    format!("no call to {name} came within {} ms", search.budget.as_millis());
                search.failure(FailureKind::MissingFunctionCall, reason)
            }
        });
        let heard = (!heard.is_empty()).then_some(heard);
        Decision::at(lapse.at, reading, Err(Failure { expected: Some(expected), heard, ..failure }))
    }
}

fn judge_call(call: &Event, criterion: &str, reading: &Reading<'_>) -> Pending<Judgement> {
    let (timeline, words) = (reading.scope.timeline, reading.scope.rules.words);
    let mut earlier = timeline.speech.pieces.iter().filter(|piece| piece.closed < call.at);
    if words == Words::Heard && earlier.any(|piece| piece.text.is_none()) {
        return Err(Wait::Transcript);
    }
    let mut conversation = timeline.conversation_before(words, call.at, call.at);
    conversation.push(Message::tool_call(call, false));
    let (criterion, transcribed) = (criterion.into(), words == Words::Heard);
    judgement(
        Question { criterion, subject: Subject::ToolCall, conversation, transcribed },
        reading,
    )
}

fn has_name(name: Option<&str>, wanted: &ExpectedCall) -> bool {
    wanted.name.is_none() || wanted.name.as_deref() == name
}

fn fits(call: &Event, wanted: &ExpectedCall) -> bool {
    call_fits(call.call_name(), call.field("args"), wanted)
}

/// Whether a call of `name` with `args` is the one that is `wanted`.
pub fn call_fits(name: Option<&str>, args: &Value, wanted: &ExpectedCall) -> bool {
    has_name(name, wanted) && wanted.args.iter().all(|(name, value)| same_value(&args[name], value))
}

/// Equality in which 4 is 4.0, as in the languages that bots are written in.
fn same_value(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => {
            one.as_f64() == other.as_f64()
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len()
                && one.iter().zip(other).all(|(one, other)| same_value(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            let in_other =
                |(name, one)| other.get::<String>(name).is_some_and(|other| same_value(one, other));
            one.len() == other.len() && one.iter().all(in_other)
        }
        _ => one == other,
    }
}
