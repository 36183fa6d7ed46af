//! The conversation that a timeline holds.

use std::collections::HashSet;
use std::time::Duration;

use super::{Event, SentInput, Timeline};
use crate::conversation::Message;
use crate::timeline::EventKind;

/// Where the bot's words are taken from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Words {
    /// The transcripts of its speech.
    Heard,
    /// Its LLM's text.
    Written,
}

enum Step<'a> {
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
        let mut steps = Vec::new();
        for sent in self.sends.iter().filter(|sent| sent.at < rest) {
            let content = match &sent.input {
                SentInput::Keys(keys) => Some(format!("(presses the keys {keys})")),
                _ => sent.text().map(str::to_owned),
            };
            steps.extend(content.map(|content| (sent.start(), Step::Caller(content))));
        }
        let events = &self.events()[..self.event_index(rest)];
        for event in events {
            match event.kind {
                EventKind::FunctionCall => steps.push((event.at, Step::Tool(event))),
                EventKind::LlmResponse if words == Words::Written && event.at < said => {
                    steps.push((event.began, Step::Bot(event.text.trim())));
                }
                _ => {}
            }
        }
        for stretch in self.speech.stretches.iter().filter(|_| words == Words::Heard) {
            let known = self.speech.pieces_of(stretch).iter().filter(|piece| piece.closed < said);
            // By the stretch's onset, so that speech which the caller talked over stays whole.
            steps
                .extend(known.filter_map(|piece| Some((stretch.onset, Step::Bot(piece.words()?)))));
        }
        steps.sort_by_key(|step| step.0);

        let cancellations: HashSet<_> = events
            .iter()
            .filter(|event| event.kind == EventKind::FunctionCallStopped)
            .map(|event| event.field("args"))
            .filter(|args| args["cancelled"] == true)
            .map(|args| &args["tool_call_id"])
            .collect();
        let mut messages = Vec::new();
        let mut bot_turn = Vec::new();
        for (_, step) in steps {
            match step {
                Step::Bot(text) => bot_turn.extend((!text.is_empty()).then_some(text)),
                Step::Tool(call) => {
                    let cancelled = cancellations.contains(call.field("tool_call_id"));
                    messages.push(Message::tool_call(call, cancelled));
                }
                Step::Caller(content) => {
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

impl Message {
    pub fn tool_call(call: &Event, cancelled: bool) -> Self {
        let name = call.call_name().unwrap_or("?").to_owned();
        Self::ToolCall { name, arguments: call.call_args(), cancelled }
    }
}
