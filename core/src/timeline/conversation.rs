//! The conversation that a timeline holds.

use std::time::Duration;

use super::{Event, Intent, SentInput, Timeline, ToolCall};
use crate::conversation::Message;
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
    Bot(&'a str),
    Tool(&'a Event),
}

impl Timeline {
    /// The whole conversation so far.
    pub fn conversation(&self, words: Words) -> Vec<Message> {
        self.conversation_before(words, Duration::MAX, Duration::MAX)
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
        for event in events {
            match event.kind {
                EventKind::FunctionCall | EventKind::Transfer => {
                    contributions.push((event.at, Contribution::Tool(event)))
                }
                EventKind::LlmResponse if words == Words::Written && event.at < said => {
                    contributions.push((event.began, Contribution::Bot(event.text.trim())));
                }
                _ => {}
            }
        }
        for stretch in self.speech.stretches.iter().filter(|_| words == Words::Heard) {
            let known = self.speech.pieces_of(stretch).iter().filter(|piece| piece.closed < said);
            // By the stretch's onset, so that speech which the caller talked over stays whole.
            contributions.extend(
                known.filter_map(|piece| Some((stretch.onset, Contribution::Bot(piece.words()?)))),
            );
        }
        contributions.sort_by_key(|contribution| contribution.0);

        let mut messages = Vec::new();
        let mut bot_turn = Vec::new();
        for (_, contribution) in contributions {
            match contribution {
                Contribution::Bot(text) => bot_turn.extend((!text.is_empty()).then_some(text)),
                Contribution::Tool(call) => {
                    let cancelled = call.cancelled_span().is_some_and(|(_, at)| at < rest);
                    messages.push(call.to_message(cancelled));
                }
                Contribution::Caller(content) => {
                    end_bot_turn(&mut bot_turn, &mut messages);
                    messages.push(Message::User { content });
                }
            }
        }
        end_bot_turn(&mut bot_turn, &mut messages);
        messages
    }
}

fn end_bot_turn(said: &mut Vec<&str>, messages: &mut Vec<Message>) {
    if !said.is_empty() {
        messages.push(Message::Assistant { content: said.join(" ") });
        said.clear();
    }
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
