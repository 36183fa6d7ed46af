//! The OpenAI Realtime protocol. Its server is a model, so the client is half of the bot: it
//! gives the instructions, runs the tools, plays the audio, and stops that when the caller speaks.

mod playback;
mod request;
#[cfg(test)]
mod tests;
mod tools;

use std::mem;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Frame, Incoming, MicEncoder, Outgoing, Wire, WireOptions};
use crate::audio::{Pcm, SampleRate, from_le_bytes, to_le_bytes};
use crate::scenario::EventKind::{self, *};
use crate::timeline::Report;
use playback::Playback;
use tools::Tools;

const RATE: SampleRate = SampleRate::SUPER_WIDEBAND;
/// Errors that come of a request which crossed the server's own move.
const CANCELLED_TOO_LATE: &str = "response_cancel_not_active";
const ASKED_TOO_SOON: &str = "conversation_already_has_active_response";

pub(super) struct Realtime {
    options: WireOptions,
    is_ready: bool,
    /// The one that the server is making.
    response: Option<Response>,
    /// Whether to ask for one, once nothing is in its way.
    wants_response: bool,
    caller_speaks: bool,
    playback: Playback,
    tools: Tools,
    now: Duration,
    /// What has come about, and has yet to be handed on.
    news: Vec<Incoming>,
}

#[derive(Default)]
struct Response {
    /// Whether its current part's text has come piece by piece.
    has_deltas: bool,
    has_text: bool,
    is_cut: bool,
}

impl Realtime {
    pub(super) fn new(options: WireOptions) -> Self {
        Self {
            wants_response: options.session.greets.unwrap_or(options.awaits_greeting),
            tools: Tools::new(options.session.results.clone()),
            options,
            is_ready: false,
            response: None,
            caller_speaks: false,
            playback: Playback::default(),
            now: Duration::ZERO,
            news: Vec::new(),
        }
    }

    fn take(&mut self, event: &Value) -> Result<(), String> {
        let kind = event["type"].as_str().ok_or("sent a message that names no `type`")?;
        let text = |key: &str| event[key].as_str().unwrap_or_default();
        // The protocol's first version has these without `output_`.
        match kind.replacen("response.output_", "response.", 1).as_str() {
            "session.created" => self.send(request::session(&self.options)),
            "session.updated" if !mem::replace(&mut self.is_ready, true) => {
                self.tell(Report::Ready { hears: true, speaks: true });
            }
            "input_audio_buffer.speech_started" => self.caller_began(),
            "input_audio_buffer.speech_stopped" => {
                self.caller_speaks = false;
                self.signal(UserStoppedSpeaking);
            }
            "input_audio_buffer.committed" if !self.server_does("create_response") => {
                self.wants_response = true;
            }
            "conversation.item.input_audio_transcription.completed" => {
                self.tell(Report::text(UserTranscription, text("transcript")));
            }
            "response.created" => {
                self.response = Some(Response::default());
                self.tools.begin_response();
                self.signal(LlmStarted);
            }
            "response.audio.delta" => self.play(event)?,
            "response.audio.done" => self.playback.close(),
            "response.audio_transcript.delta" | "response.text.delta" => {
                self.write(text("delta"), true);
            }
            "response.audio_transcript.done" => self.write(text("transcript"), false),
            "response.text.done" => self.write(text("text"), false),
            "response.item.done" if event["item"]["type"] == "function_call" => {
                self.call_tool(&event["item"])?;
            }
            "response.done" => self.end_response(&event["response"])?,
            "error" => self.heed(&event["error"])?,
            _ => self.tell(Report::Other(kind.into())),
        }
        Ok(())
    }

    /// Whether a setting of the turn detection is on, as each is by default.
    fn server_does(&self, setting: &str) -> bool {
        self.options.session.turn_detection.get(setting) != Some(&Value::Bool(false))
    }

    fn caller_began(&mut self) {
        // The response to this turn is the one that will be heard.
        (self.caller_speaks, self.wants_response) = (true, false);
        self.signal(UserStartedSpeaking);
        if self.server_does("interrupt_response") {
            self.interrupt();
        }
    }

    /// Stops the speaker, and tells the server how much was heard.
    fn interrupt(&mut self) {
        let cuts_response =
            self.response.as_mut().is_some_and(|it| !mem::replace(&mut it.is_cut, true));
        let was_speaking = self.playback.is_speaking;
        if cuts_response || was_speaking {
            self.signal(BotInterrupted);
        }
        if was_speaking {
            self.signal(BotStoppedSpeaking);
        }
        for heard in self.playback.stop(self.now) {
            self.send(request::truncate(&heard));
        }
    }

    fn play(&mut self, event: &Value) -> Result<(), String> {
        let bytes = event["delta"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
        let samples = bytes.as_deref().and_then(from_le_bytes);
        let samples = samples.ok_or("sent audio that is not 16-bit samples in base64")?;
        // What trails an interruption is not played.
        if self.response.as_ref().is_some_and(|response| response.is_cut) {
            return Ok(());
        }
        if !self.playback.is_speaking {
            self.signal(BotStartedSpeaking);
        }
        let pcm = Pcm { rate: RATE, samples };
        self.playback.add(self.now, event, pcm.duration());
        self.news.push(Incoming::Audio(pcm));
        Ok(())
    }

    /// A part's text comes piece by piece and then whole, or only whole.
    fn write(&mut self, text: &str, is_delta: bool) {
        let Some(response) = &mut self.response else { return };
        let begins_part = !mem::replace(&mut response.has_deltas, is_delta);
        if is_delta || begins_part {
            let gap =
                if mem::replace(&mut response.has_text, true) && begins_part { " " } else { "" };
            self.tell(Report::LlmText(format!("{gap}{text}")));
        }
    }

    fn call_tool(&mut self, item: &Value) -> Result<(), String> {
        let reports = self.tools.call(self.now, item)?;
        self.news.extend(reports.into_iter().map(Incoming::Report));
        Ok(())
    }

    fn end_response(&mut self, response: &Value) -> Result<(), String> {
        let items = response["output"].as_array().into_iter().flatten();
        for call in items.filter(|item| item["type"] == "function_call") {
            self.call_tool(call)?;
        }
        match response["status"].as_str() {
            // It may come before the word that the caller has begun.
            Some("cancelled") if self.response.as_ref().is_some_and(|it| !it.is_cut) => {
                self.interrupt();
            }
            Some("failed") => {
                let text =
                    format!("its response failed: {}", cause(&response["status_details"]["error"]));
                self.tell(Report::Error { text, fatal: false });
            }
            _ => {}
        }
        self.response = None;
        self.playback.close();
        self.tell(Report::LlmStopped);
        Ok(())
    }

    fn heed(&mut self, error: &Value) -> Result<(), String> {
        let is = |name| error["code"] == name || error["type"] == name;
        if !self.is_ready {
            return Err(format!("refused the session ({})", cause(error)));
        } else if is(ASKED_TOO_SOON) {
            // It may come before the word of the response that is in the way.
            self.response.get_or_insert_default();
            self.wants_response = true;
        } else if !is(CANCELLED_TOO_LATE) {
            self.tell(Report::Error { text: cause(error), fatal: false });
        }
        Ok(())
    }

    fn send(&mut self, message: Value) {
        self.news.push(Incoming::Answer(message.into()));
    }

    fn tell(&mut self, report: Report) {
        self.news.push(report.into());
    }

    fn signal(&mut self, kind: EventKind) {
        self.tell(Report::signal(kind));
    }
}

impl Wire for Realtime {
    fn opening(&self) -> Vec<Frame> {
        Vec::new()
    }

    fn on_connect(&self) -> Option<Report> {
        None
    }

    fn mic_encoder(&self, _: SampleRate) -> MicEncoder {
        Box::new(|samples| {
            let audio = BASE64_STANDARD.encode(to_le_bytes(samples));
            Frame::Text(format!(r#"{{"type":"input_audio_buffer.append","audio":"{audio}"}}"#))
        })
    }

    /// A typed turn interrupts, as a spoken one does.
    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        if self.response.as_ref().is_some_and(|response| !response.is_cut) {
            self.send(json!({"type": "response.cancel"}));
        }
        self.interrupt();
        self.send(request::typed(outgoing.text()));
        self.wants_response = true;
        Vec::new()
    }

    fn decode(&mut self, now: Duration, message: &str) -> Result<Vec<Incoming>, String> {
        let event = serde_json::from_str(message)
            .map_err(|error| format!("sent a message that is not JSON ({error})"))?;
        self.news = self.overdue(now);
        self.take(&event)?;
        Ok(self.overdue(now))
    }

    fn overdue(&mut self, now: Duration) -> Vec<Incoming> {
        self.now = now;
        if self.playback.finish(now) {
            self.signal(BotStoppedSpeaking);
        }
        if self.response.is_none() && self.is_ready {
            while let Some((end, output)) = self.tools.take_done(now) {
                self.send(request::tool_output(end.id.as_deref(), &output));
                self.tell(Report::ToolEnded(end));
                self.wants_response |= !self.caller_speaks;
            }
            if self.tools.next_due().is_none() && mem::take(&mut self.wants_response) {
                self.send(json!({"type": "response.create"}));
            }
        }
        mem::take(&mut self.news)
    }

    fn next_due(&self) -> Option<Duration> {
        let tool = self.tools.next_due().filter(|_| self.response.is_none() && self.is_ready);
        tool.into_iter().chain(self.playback.ends_at()).min()
    }
}

/// Whether a server's first message says that all its sessions are taken.
pub fn is_full(message: &str) -> bool {
    message.contains("session_limit_reached")
}

fn cause(error: &Value) -> String {
    let said = ["message", "code", "type"].iter().find_map(|key| error[key].as_str());
    said.unwrap_or("no cause was given").into()
}
