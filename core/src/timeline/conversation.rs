//! The conversation that a timeline holds.

use std::collections::VecDeque;
use std::iter::from_fn;
use std::time::Duration;

use super::{Event, Intent, SentInput, Timeline, ToolCall};
use crate::conversation::{Message, by_turns};
use crate::timeline::EventKind;

const HIDDEN_NAME: &str = "?";

/// Where the bot's words are taken from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Words {
    /// The transcripts of its speech.
    Heard,
    /// Its LLM's text.
    Written,
}

enum Contribution<'a> {
    Caller(String),
    /// Words, and when the last of them came.
    Bot(&'a str, Duration),
    Tool(&'a Event),
}

impl Timeline {
    /// The whole conversation so far.
    pub fn conversation(&self, words: Words) -> Vec<Message> {
        self.conversation_before(words, Duration::MAX, Duration::MAX)
    }

    /// As [`Self::conversation`], but words that were over when a tool was called stand before it.
    pub(crate) fn conversation_in_order(&self, words: Words) -> Vec<Message> {
        in_order(self.contributions(words, Duration::MAX, Duration::MAX), Duration::MAX)
    }

    /// Whether a tool call had begun and not ended before `time`.
    pub fn has_open_tool_call(&self, time: Duration) -> bool {
        let count = |kind| self.events.places_of(kind, 0..self.event_index(time)).len();
        count(EventKind::FunctionCall) > count(EventKind::FunctionCallStopped)
    }

    /// The conversation with the bot's words as known before `said`, and all else before `rest`.
    pub fn conversation_before(
        &self,
        words: Words,
        said: Duration,
        rest: Duration,
    ) -> Vec<Message> {
        by_turns(in_order(self.contributions(words, said, rest), rest))
    }

    /// By when each began.
    fn contributions(&self, words: Words, said: Duration, rest: Duration) -> Vec<Contribution<'_>> {
        let mut contributions = Vec::new();
        for sent in self.sends.iter().filter(|sent| sent.at < rest) {
            let content = match &sent.input {
                SentInput::Keys(keys) => Some(format!("(presses the keys {keys})")),
                _ if sent.intent == Intent::Backchannel => None,
                SentInput::Spoken(speech) if sent.intent == Intent::Aside => {
                    Some(format!("(to someone else) {}", speech.text))
                }
                _ => sent.text().map(str::to_owned),
            };
            contributions
                .extend(content.map(|content| (sent.start(), Contribution::Caller(content))));
        }
        let events = &self.events()[..self.event_index(rest)];
        let is_call =
            |it: &&Event| matches!(it.kind, EventKind::FunctionCall | EventKind::Transfer);
        contributions
            .extend(events.iter().filter(is_call).map(|it| (it.at, Contribution::Tool(it))));
        for run in self.events.runs.iter().filter(|_| words == Words::Written) {
            if run.response.and_then(|place| events.get(place)).is_some_and(|it| it.at < said) {
                contributions.push((run.began, Contribution::Bot(run.text.trim(), run.written_at)));
            }
        }
        for stretch in self.speech.stretches.iter().filter(|_| words == Words::Heard) {
            let known = self.speech.pieces_of(stretch).iter().filter(|piece| piece.closed < said);
            // By the stretch's onset, so that speech which the caller talked over stays whole.
            contributions.extend(known.filter_map(|piece| {
                Some((stretch.onset, Contribution::Bot(piece.words()?, piece.end)))
            }));
        }
        contributions.sort_by_key(|contribution| contribution.0);
        contributions.into_iter().map(|contribution| contribution.1).collect()
    }
}

/// The messages of `contributions`, with the cancellations that were known before `time`.
fn in_order(contributions: Vec<Contribution<'_>>, time: Duration) -> Vec<Message> {
    let (mut messages, mut said) = (Vec::new(), VecDeque::new());
    for contribution in contributions {
        match contribution {
            Contribution::Bot(text, end) => said.extend((!text.is_empty()).then_some((text, end))),
            Contribution::Tool(call) => {
                let cancelled = call.cancelled_span().is_some_and(|(_, at)| at < time);
                // A call that is told of only as it ends may have been made at any time before.
                if !cancelled && call.ended_at() != Some(call.at) {
                    messages.extend(take_words_before(call.at, &mut said));
                }
                messages.push(call.to_message(cancelled));
            }
            Contribution::Caller(content) => {
                messages.extend(take_words_before(Duration::MAX, &mut said));
                messages.push(Message::User { content });
            }
        }
    }
    messages.extend(take_words_before(Duration::MAX, &mut said));
    messages
}

fn take_words_before(time: Duration, said: &mut VecDeque<(&str, Duration)>) -> Option<Message> {
    let over = Vec::from_iter(from_fn(|| Some(said.pop_front_if(|it| it.1 < time)?.0)));
    (!over.is_empty()).then(|| Message::Assistant { content: over.join(" ") })
}

impl Event {
    /// A tool call as a step of a conversation. A judge reads a transfer as one too.
    pub fn to_message(&self, cancelled: bool) -> Message {
        if self.kind == EventKind::Transfer {
            let arguments = [("target".into(), self.text.as_str().into())].into_iter().collect();
            return Message::ToolCall { name: self.kind.name().into(), arguments, cancelled };
        }
        let ToolCall { name, args, .. } = self.tool_call().unwrap_or_default().into_owned();
        Message::ToolCall {
            name: name.unwrap_or_else(|| HIDDEN_NAME.into()),
            arguments: args,
            cancelled,
        }
    }
}

impl Message {
    /// The tool call that this message is, if its being cancelled is as `is_cancelled` says.
    pub(crate) fn tool_call(&self, is_cancelled: bool) -> Option<ToolCall> {
        let Self::ToolCall { name, arguments, cancelled } = self else { return None };
        (*cancelled == is_cancelled).then(|| ToolCall {
            id: None,
            name: Some(name.clone()).filter(|name| name != HIDDEN_NAME),
            args: arguments.clone(),
        })
    }
}
