//! Tool calls: each listed one must be made, in any order.

use std::slice;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::Value;

use super::search::{Decision, Search};
use crate::assess::scope::{Pending, Wait};
use crate::assess::script::reader::{Lapse, Read, Reader, TurnView};
use crate::assess::script::window::{Cursor, Output};
use crate::assess::tools::{Pairing, fits, has_name, hides};
use crate::engine::{Question, Subject};
use crate::outcome::{Failure, FailureKind, Judgement};
use crate::scenario::ExpectedCall;
use crate::timeline::{Event, ToolCall, Words};

static ANY_CALL: LazyLock<ExpectedCall> = LazyLock::new(ExpectedCall::default);

pub(in crate::assess::script) struct Calls<'a> {
    reader: Reader,
    pairing: Pairing<'a>,
    /// The place among the events of each call in `pairing`.
    places: Vec<usize>,
    /// The calls that the bot cancelled by itself, each with when.
    withdrawn: Vec<(ToolCall, Duration)>,
    end: Cursor,
}

impl<'a> Calls<'a> {
    pub(super) fn new(search: &Search<'a>, view: &TurnView<'_>) -> Self {
        let listed = &search.expectation.calls;
        let listed = if listed.is_empty() { slice::from_ref(&*ANY_CALL) } else { listed };
        Self {
            reader: Reader::new(search.expectation.event, search.from, &view.scope),
            pairing: Pairing::new(listed, []),
            places: Vec::new(),
            withdrawn: Vec::new(),
            end: search.from,
        }
    }

    pub(super) fn poll(&mut self, search: &Search<'_>, view: TurnView<'_>) -> Pending<Decision> {
        while let Some(wanted) = { self.pairing.missing().next() } {
            // A bot that has cancelled the call may try again, but only within this reply.
            let read = match self.withdrawn.last().filter(|(call, _)| fits(call, wanted)) {
                Some(&(_, cancelled)) => {
                    self.reader.next_in_reply(view, cancelled, search.deadline)
                }
                None => self.reader.next(view, search.deadline),
            };
            match read? {
                Read::Segment(segment) => {
                    let (Output::Event(place), Some(event)) = (segment.output, segment.event)
                    else {
                        continue;
                    };
                    let Some(call) = event.tool_call() else { continue };
                    self.end = segment.end;
                    if let Some(cancelled) = view.cancellations.withdrawn_at(&view.scope, event) {
                        self.withdrawn.push((call.into_owned(), cancelled));
                    } else {
                        self.places.push(place);
                        self.pairing.add(call.into_owned());
                    }
                }
                Read::Lapsed(lapse) => return Ok(self.not_made(wanted, &lapse, search, &view)),
                Read::StretchEnded(_) => {}
            }
        }
        let found = self.pairing.partners().iter().flatten().map(|&made| self.places[made]);
        let (claims, calls): (Vec<_>, Vec<_>) =
            found.map(|place| (Output::Event(place), &view.scope.timeline.events()[place])).unzip();
        let name =
            |call: &&Event| call.tool_call().and_then(|it| it.name.clone()).unwrap_or("?".into());
        let mut decision = Decision {
            result: Ok(Vec::from_iter(calls.iter().map(name)).join(", ")),
            end: self.end,
            known: self.end.at,
            claims,
            judgements: Vec::new(),
        };
        let Some(criterion) = &search.expectation.eval else { return Ok(decision) };
        for call in calls {
            if call.tool_call().is_some_and(|it| it.name.is_none()) {
                let reason = "the bot reported no name or arguments of its call for the judge";
                let failure = search.failure(FailureKind::Error, reason);
                decision.result = Err(failure.with_hint(view.scope.rules.reveals_tools));
                break;
            }
            let judged = judge_call(call, criterion, &view)?;
            let passed = judged.verdict.passed();
            decision.judgements.push(judged);
            if !passed {
                decision.result = Err(search.rejected(&call.summary()));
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
        view: &TurnView<'_>,
    ) -> Decision {
        let others: Vec<_> = self.pairing.surplus().map(|(_, call)| call).collect();
        let heard = others.iter().map(|call| call.to_string()).collect::<Vec<_>>().join(", ");
        let name = wanted.name.as_deref().unwrap_or("any function");
        let expected = format!("{name}({})", Value::from(wanted.args.clone()));
        let failure = search.lapsed(lapse, view, || {
            if let Some((call, _)) = self.withdrawn.iter().find(|(call, _)| fits(call, wanted)) {
                let reason =
                    format!("the bot called {call}, and then cancelled the call by itself");
                let hint =
                    "if it should, expect `function_call_stopped` with `args: {cancelled: true}`";
                search.failure(FailureKind::MissingFunctionCall, reason).with_hint(hint)
            } else if let Some(call) = others.iter().find(|call| hides(call, wanted)) {
                let (kind, lack) = match call.name {
                    Some(_) => (FailureKind::FunctionArgsMismatch, "arguments"),
                    None => (FailureKind::MissingFunctionCall, "name"),
                };
                let reason = format!("the bot called {call}, and reported no {lack} of that call");
                search.failure(kind, reason).with_hint(view.scope.rules.reveals_tools)
            } else if others.iter().any(|call| has_name(call, wanted)) {
                let reason =
                    format!("no call had the arguments of {expected}; the bot called {heard}");
                search.failure(FailureKind::FunctionArgsMismatch, reason)
            } else {
                let reason =
                    format!("no call to {name} came within {} ms", search.within.as_millis());
                search.failure(FailureKind::MissingFunctionCall, reason)
            }
        });
        let heard = (!heard.is_empty()).then_some(heard);
        Decision::at(lapse.at, view, Err(Failure { expected: Some(expected), heard, ..failure }))
    }
}

fn judge_call(call: &Event, criterion: &str, view: &TurnView<'_>) -> Pending<Judgement> {
    let (timeline, words) = (view.scope.timeline, view.scope.rules.words);
    let mut earlier = timeline.speech.pieces.iter().filter(|piece| piece.closed < call.at);
    if words == Words::Heard && earlier.any(|piece| piece.text.is_none()) {
        return Err(Wait::Transcript);
    }
    let mut conversation = timeline.conversation_before(words, call.at, call.at);
    conversation.push(call.to_message(false));
    let (criterion, transcribed) = (criterion.into(), words == Words::Heard);
    view.scope.judgement(Question {
        criterion,
        subject: Subject::ToolCall,
        conversation,
        transcribed,
    })
}
