//! A LiveKit agent in console mode, from the console's side. A message is a 32-bit length and an
//! `AgentSessionMessage`.
//!
//! An agent tells of states, and of each reply once it has been spoken. Its thinking opens an LLM
//! run, and that reply closes it.

mod message;
mod speaker;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::mem;
use std::time::Duration;

use prost::Message;

use super::json::tool_arguments;
use super::{Frame, Incoming, MicEncoder, Outgoing, Wire};
use crate::audio::{Pcm, SampleRate, from_le_bytes, to_le_bytes};
use crate::scenario::EventKind::{self, *};
use crate::timeline::{Report, ToolCall, ToolEnd};
use message::{
    AGENT_INITIALIZING, AGENT_SPEAKING, AGENT_THINKING, ASSISTANT, Audio, Change, ChatMessage,
    Content, Envelope, News, Request, TOOL_CANCELLED, Text, USER_SPEAKING,
};
use speaker::Speaker;

const LENGTH_BYTES: usize = 4;

#[derive(Default)]
pub(super) struct LiveKit {
    state: i32,
    is_ready: bool,
    has_open_run: bool,
    caller_speaks: bool,
    /// Whether it has not spoken since an error that it could not get over.
    has_failed: bool,
    speaker: Speaker,
    /// Each tool call by its id, with its name until it has ended.
    calls: HashMap<String, Option<String>>,
    requests: u64,
    /// What has come about, and has yet to be handed on.
    news: Vec<Incoming>,
}

impl LiveKit {
    fn take(&mut self, now: Duration, content: Option<Content>) -> Result<(), String> {
        match content {
            Some(Content::AudioOutput(Audio { bytes, rate, channels, .. })) => {
                let samples = from_le_bytes(&bytes).ok_or("it ends in half a sample".into());
                let pcm = samples.and_then(|samples| Pcm::mixed_down(rate, channels, samples));
                let pcm = pcm.map_err(|why| format!("sent audio that cannot be played ({why})"))?;
                self.news.extend(self.speaker.add(now, pcm)?.map(Incoming::Audio));
            }
            Some(Content::Flush(())) => self.speaker.flush(),
            Some(Content::Clear(())) => {
                if self.speaker.clear() {
                    self.has_open_run = false;
                    self.signal(BotInterrupted);
                }
            }
            Some(Content::Event(message::Event { news: Some(news) })) => self.heed(now, news)?,
            Some(Content::Response(response)) if !response.error.is_empty() => {
                self.tell(Report::Error { text: response.error, fatal: false });
            }
            _ => self.tell(Report::Other("message".into())),
        }
        Ok(())
    }

    fn heed(&mut self, now: Duration, news: News) -> Result<(), String> {
        match news {
            News::AgentState(Change { new, .. }) => self.enter(now, new),
            News::UserState(Change { new: USER_SPEAKING, .. }) => {
                self.caller_speaks = true;
                self.signal(VadUserStartedSpeaking);
                self.signal(UserStartedSpeaking);
            }
            News::UserState(Change { old: USER_SPEAKING, .. }) => {
                self.caller_speaks = false;
                self.signal(VadUserStoppedSpeaking);
                self.signal(UserStoppedSpeaking);
            }
            News::Transcribed(transcript) if transcript.is_final => {
                self.tell(Report::text(UserTranscription, transcript.text));
            }
            News::ItemAdded(added) => {
                let message = added.item.and_then(|item| item.message);
                if let Some(reply) = message.filter(|it| it.role == ASSISTANT) {
                    self.said(reply);
                }
            }
            News::ToolUpdate(update) => {
                if let Some(call) = update.started.and_then(|started| started.call) {
                    // A model may use an id again.
                    self.calls.remove(&call.id);
                    self.begin_call(call)?;
                }
                if let Some(ended) = update.ended {
                    self.end_call(ended.id, ended.status == TOOL_CANCELLED);
                }
            }
            // An older agent tells of its tools only here.
            News::ToolsExecuted(executed) => {
                for call in executed.calls {
                    let id = call.id.clone();
                    self.begin_call(call)?;
                    self.end_call(id.clone(), false);
                    self.calls.remove(&id);
                }
                if self.state == AGENT_THINKING {
                    self.close_run();
                    self.open_run();
                }
            }
            News::Error(Text { text }) => {
                self.has_failed |= text.contains("recoverable=False");
                self.tell(Report::Error { text, fatal: false });
            }
            News::UserState(_) | News::Transcribed(_) => {}
        }
        Ok(())
    }

    fn enter(&mut self, now: Duration, state: i32) {
        let was_speaking = mem::replace(&mut self.state, state) == AGENT_SPEAKING;
        if state != AGENT_INITIALIZING && !mem::replace(&mut self.is_ready, true) {
            self.tell(Report::Ready { hears: true, speaks: true });
        }
        match (was_speaking, state) {
            (true, AGENT_SPEAKING) => {}
            (false, AGENT_SPEAKING) => {
                self.has_failed = false;
                self.open_run();
                self.signal(BotStartedSpeaking);
                self.news.extend(self.speaker.resume(now).into_iter().map(Incoming::Audio));
            }
            // It waits for a tool, whose result opens the next run.
            (true, AGENT_THINKING) => self.signal(BotStoppedSpeaking),
            (false, AGENT_THINKING) => self.open_run(),
            // An agent that listens in mid-speech has paused, and clears only once it has words.
            (true, _) if self.speaker.pause(now) => {
                self.news.push(Incoming::Clear);
                self.signal(BotStoppedSpeaking);
            }
            (true, _) => {
                self.signal(BotStoppedSpeaking);
                self.close_run();
            }
            (false, _) if self.speaker.is_paused() => {}
            (false, _) if self.caller_speaks && mem::take(&mut self.has_open_run) => {
                self.signal(BotInterrupted);
            }
            (false, _) => self.close_run(),
        }
    }

    /// What was said of an interrupted reply is no response, but it was said.
    fn said(&mut self, ChatMessage { content, is_interrupted, .. }: ChatMessage) {
        let text = Vec::from_iter(content.into_iter().map(|part| part.text)).join(" ");
        if is_interrupted {
            return self.tell(Report::LlmWhole(text));
        }
        self.open_run();
        self.tell(Report::LlmWhole(text));
        self.close_run();
    }

    fn open_run(&mut self) {
        if !mem::replace(&mut self.has_open_run, true) {
            self.signal(LlmStarted);
        }
    }

    fn close_run(&mut self) {
        if mem::take(&mut self.has_open_run) {
            self.tell(Report::LlmStopped);
        }
    }

    fn begin_call(&mut self, call: message::FunctionCall) -> Result<(), String> {
        let message::FunctionCall { id, arguments, name } = call;
        if !self.calls.contains_key(&id) {
            self.calls.insert(id.clone(), Some(name.clone()));
            let args = tool_arguments(&arguments)?.unwrap_or_default();
            self.tell(Report::ToolCalled(ToolCall { id: Some(id), name: Some(name), args }));
        }
        Ok(())
    }

    fn end_call(&mut self, id: String, cancelled: bool) {
        if let Some(name) = self.calls.get_mut(&id).and_then(Option::take) {
            self.tell(Report::ToolEnded(ToolEnd { id: Some(id), name: Some(name), cancelled }));
        }
    }

    fn tell(&mut self, report: Report) {
        self.news.push(report.into());
    }

    fn signal(&mut self, kind: EventKind) {
        self.tell(Report::signal(kind));
    }
}

impl Wire for LiveKit {
    fn opening(&self) -> Vec<Frame> {
        Vec::new()
    }

    fn on_connect(&self) -> Option<Report> {
        None
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder {
        Box::new(move |samples| {
            let (bytes, samples) = (to_le_bytes(samples), samples.len() as u32);
            frame(Content::AudioInput(Audio { bytes, rate: rate.hertz(), channels: 1, samples }))
        })
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        self.requests += 1;
        let run_input = Some(Text { text: outgoing.text().into() });
        vec![frame(Content::Request(Request { id: self.requests.to_string(), run_input }))]
    }

    fn decode_binary(&mut self, now: Duration, message: &[u8]) -> Result<Vec<Incoming>, String> {
        let envelope = Envelope::decode(message.get(LENGTH_BYTES..).unwrap_or_default())
            .map_err(|error| format!("sent a message that is not LiveKit's ({error})"))?;
        self.news = self.overdue(now);
        self.take(now, envelope.content)?;
        Ok(self.overdue(now))
    }

    /// An agent speaks on until it is told that its utterance has played.
    fn overdue(&mut self, now: Duration) -> Vec<Incoming> {
        if self.speaker.ends_at().is_some_and(|ends| ends <= now) {
            self.speaker.clear();
            self.news.push(Incoming::Answer(frame(Content::Finished(()))));
        }
        mem::take(&mut self.news)
    }

    fn next_due(&self) -> Option<Duration> {
        self.speaker.ends_at()
    }

    /// An agent that means to leave ends its reply first.
    fn sign_of_crash(&self) -> Option<&'static str> {
        match self.state {
            AGENT_THINKING | AGENT_SPEAKING => Some("it left in mid-reply"),
            _ => self.has_failed.then_some("it left after an error"),
        }
    }
}

fn frame(content: Content) -> Frame {
    let message = Envelope { content: Some(content) }.encode_to_vec();
    Frame::Binary([&(message.len() as u32).to_be_bytes()[..], &message].concat())
}
