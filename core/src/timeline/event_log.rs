//! Gathers the bot's reports into events: tokens into LLM runs, and tool calls with their ends.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::time::Duration;

use super::entry::Report;
use super::event::{Detail, Event, started_at};
use super::event_kind::EventKind;
use super::tool::ToolEnd;

#[derive(Debug, Default)]
pub(super) struct EventLog {
    pub(super) all: Vec<Event>,
    /// Where in `all` each kind is, so that no search has to pass over a flood of another.
    places: HashMap<EventKind, Vec<usize>>,
    pub(super) first_tokens: Vec<Duration>,
    pub(super) last_token: Option<Duration>,
    pub(super) runs: Vec<LlmRun>,
    /// The places of the tool calls that have not ended, by id. A bot may reuse an id, or give none.
    open_calls: HashMap<Option<String>, VecDeque<usize>>,
    /// When each cancelled tool call was cancelled.
    pub(super) cancellations: Vec<Duration>,
}

/// One run of the bot's LLM, finished or not.
#[derive(Debug, Default)]
pub struct LlmRun {
    pub began: Duration,
    pub text: String,
    /// The place of the run's `llm_response` among the events, once it has finished.
    pub response: Option<usize>,
    /// When the last of `text` came.
    pub(super) written_at: Duration,
    first_token: Option<Duration>,
    is_interrupted: bool,
}

impl LlmRun {
    fn write(&mut self, at: Duration, text: &str) {
        self.text.push_str(text);
        self.written_at = at;
    }
}

impl EventLog {
    pub(super) fn note(&mut self, at: Duration, report: Report) {
        // Tokens that trail an interruption belong to no reply.
        let open = self.runs.last_mut().filter(|run| run.response.is_none() && !run.is_interrupted);
        let bare = |kind| Event::bare(kind, at);
        match (report, open) {
            (Report::Event { kind, text, fields }, open) => {
                match (kind, open) {
                    (EventKind::BotInterrupted, Some(run)) => run.is_interrupted = true,
                    (EventKind::LlmStarted, _) => {
                        self.runs.push(LlmRun { began: at, ..LlmRun::default() })
                    }
                    _ => {}
                }
                self.push(Event { text, detail: Detail::Fields(fields), ..bare(kind) });
            }
            (Report::Marker(marker), open) => {
                let (began, text) = (open.map_or(at, |run| run.began), marker.text.clone());
                let detail = Detail::Marker(marker.into());
                self.push(Event { began, text, detail, ..bare(EventKind::LlmMarker) });
            }
            (Report::ToolCalled(call), _) => {
                self.open_calls.entry(call.id.clone()).or_default().push_back(self.all.len());
                let detail =
                    Detail::ToolCall { call: call.into(), ended_at: None, cancelled: false };
                self.push(Event { detail, ..bare(EventKind::FunctionCall) });
            }
            (Report::ToolEnded(end), _) => {
                let detail =
                    Detail::ToolEnd { called_at: self.end_call(at, &end), end: end.into() };
                self.push(Event { detail, ..bare(EventKind::FunctionCallStopped) });
            }
            (Report::LlmText(token), Some(run)) => {
                self.first_tokens.extend(run.first_token.is_none().then_some(at));
                run.first_token.get_or_insert(at);
                self.last_token = Some(at);
                run.write(at, &token);
            }
            (Report::LlmWhole(text), _) => {
                let unfinished = self.runs.last_mut().filter(|run| run.response.is_none());
                unfinished.into_iter().for_each(|run| run.write(at, &text));
            }
            (Report::LlmStopped, Some(run)) => {
                run.response = Some(self.all.len());
                let (began, text, detail) =
                    (run.began, run.text.clone(), started_at(run.first_token));
                self.push(Event { began, text, detail, ..bare(EventKind::LlmResponse) });
            }
            _ => {}
        }
    }

    /// Closes the call that `end` belongs to, and tells when that call began.
    fn end_call(&mut self, at: Duration, end: &ToolEnd) -> Option<Duration> {
        let call = &mut self.all[self.open_calls.get_mut(&end.id)?.pop_front()?];
        if let Detail::ToolCall { ended_at, cancelled, .. } = &mut call.detail {
            (*ended_at, *cancelled) = (Some(at), end.cancelled);
        }
        self.cancellations.extend(end.cancelled.then_some(at));
        Some(call.at)
    }

    /// Adds what the ear became sure of at `at`.
    pub(super) fn heard(&mut self, kind: EventKind, at: Duration, happened: Duration) {
        self.push(Event { at, ..Event::bare(kind, happened) });
    }

    fn push(&mut self, event: Event) {
        self.places.entry(event.kind).or_default().push(self.all.len());
        self.all.push(event);
    }

    /// Those of `places` that hold an event of `kind`.
    pub(super) fn places_of(&self, kind: EventKind, places: Range<usize>) -> &[usize] {
        let all = self.places.get(&kind).map_or(&[][..], Vec::as_slice);
        let later = &all[all.partition_point(|&place| place < places.start)..];
        &later[..later.partition_point(|&place| place < places.end)]
    }
}
