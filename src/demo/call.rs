//! One call, from the bot's side.

use std::error::Error;
use std::future::pending;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::{sleep_until, timeout};
use tokio_tungstenite::accept_async_with_config;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, WebSocketConfig};

use super::listener::{Change, Listener};
use super::messages::{self, Request, signal, with_data, with_text};
use super::mouth::{Mouth, Utterance, okay};
use super::rules::{GREETING, Line, line, reply_to};
use super::talker::Talker;
use super::{Mode, blocking};
use crate::audio::{Pcm, is_audible};
use crate::engines::EngineError;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const LARGEST_MESSAGE: usize = 16 << 20;
/// A timed reply leaves this early, and silence makes up the difference.
const HEAD_START: Duration = Duration::from_millis(5);

pub(super) async fn answer(
    stream: TcpStream,
    mode: Mode,
) -> Result<(), Box<dyn Error + Send + Sync>> {
    stream.set_nodelay(true)?;
    let config =
        WebSocketConfig::default().read_buffer_size(4096).max_message_size(Some(LARGEST_MESSAGE));
    let mut socket =
        timeout(HANDSHAKE_TIMEOUT, accept_async_with_config(stream, Some(config))).await??;
    let mut call = Call::new(mode);
    loop {
        let deadline = call.poll(Instant::now());
        for message in call.outbox.drain(..) {
            socket.feed(Message::text(message.to_string())).await?;
        }
        socket.flush().await?;

        let outcome = tokio::select! {
            biased;
            message = socket.next() => {
                let now = Instant::now();
                match message.transpose()? {
                    None => return Ok(()),
                    Some(Message::Text(text)) => match messages::request(&text) {
                        Some(Request::HangUp) => break,
                        Some(request) => call.receive(request, now),
                        None => Ok(()),
                    },
                    Some(_) => Ok(()),
                }
            }
            thought = if_any(call.thinking.as_mut()) => {
                call.thinking = None;
                thought.map(|thought| call.act_on(thought))
            }
            () = if_any(deadline.map(|deadline| sleep_until(deadline.into()))) => Ok(()),
        };
        if let Err(error) = outcome {
            let data = json!({ "error": error.to_string(), "fatal": false });
            call.outbox.push(with_data("error", data));
        }
    }
    socket.close(Some(CloseFrame { code: CloseCode::Normal, reason: "".into() })).await?;
    // Closing with the caller's frames unread would reset the connection.
    timeout(HANDSHAKE_TIMEOUT, socket.count()).await?;
    Ok(())
}

async fn if_any<F: Future>(future: Option<F>) -> F::Output {
    match future {
        Some(future) => future.await,
        None => pending().await,
    }
}

/// The result of an engine's work.
enum Thought {
    Heard(String),
    Reply(Vec<Utterance>),
}

enum Mind {
    Talking { talker: Arc<Talker>, listener: Box<Listener> },
    Timing { delay: Duration, reply: Option<TimedReply> },
}

struct TimedReply {
    onset: Instant,
    to: Prompt,
}

#[derive(PartialEq)]
enum Prompt {
    Speech,
    Text { is_answered_aloud: bool },
}

struct Call {
    mind: Mind,
    mouth: Mouth,
    thinking: Option<BoxFuture<'static, Result<Thought, EngineError>>>,
    outbox: Vec<Value>,
    skips_speech: bool,
    reports_vad: bool,
}

impl Call {
    fn new(mode: Mode) -> Self {
        let mind = match mode {
            Mode::Timing(delay) => Mind::Timing { delay, reply: None },
            Mode::Talking(talker) => {
                let listener = Box::new(Listener::new(talker.silero.detector()));
                Mind::Talking { talker, listener }
            }
        };
        let (mouth, outbox) = (Mouth::new(), Vec::new());
        Self { mind, mouth, thinking: None, outbox, skips_speech: false, reports_vad: false }
    }

    fn receive(&mut self, request: Request, now: Instant) -> Result<(), EngineError> {
        match request {
            Request::Connect { skip_tts, wants_audio } => {
                (self.skips_speech, self.mouth.sends_audio) = (skip_tts, wants_audio);
            }
            Request::Ready { id } => {
                self.outbox.push(messages::ready(id));
                self.prepare(vec![line(GREETING)], true);
            }
            Request::ReportVad => self.reports_vad = true,
            Request::Audio(audio) => self.hear(&audio, now)?,
            Request::Text { id, text, is_answered_aloud } => {
                self.interrupt();
                self.outbox.extend([messages::typed(id, &text), with_text("user-llm-text", &text)]);
                if let Mind::Timing { delay, reply } = &mut self.mind {
                    let to = Prompt::Text { is_answered_aloud };
                    *reply = Some(TimedReply { onset: now + *delay, to });
                }
                self.prepare(reply_to(&text), is_answered_aloud);
            }
            Request::HangUp => {}
        }
        Ok(())
    }

    fn hear(&mut self, audio: &Pcm, arrival: Instant) -> Result<(), EngineError> {
        match &mut self.mind {
            Mind::Timing { delay, reply } => {
                let Some(last) = audio.samples.iter().rposition(|&sample| is_audible(sample))
                else {
                    return Ok(());
                };
                // A live microphone sends a frame once the whole of it has been captured.
                let onset = arrival + *delay - audio.rate.duration_of(audio.samples.len() - last);
                let before = reply.replace(TimedReply { onset, to: Prompt::Speech });
                if before.is_none_or(|before| before.to != Prompt::Speech) {
                    self.caller_started();
                }
            }
            Mind::Talking { talker, listener } => {
                let talker = Arc::clone(talker);
                for change in listener.push(audio)? {
                    match change {
                        Change::Started => self.caller_started(),
                        Change::Stopped(turn) => {
                            self.report_vad("vad-user-stopped-speaking");
                            let transcriber = Arc::clone(&talker.transcriber);
                            self.think(move || transcriber.transcribe(&turn).map(Thought::Heard));
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn caller_started(&mut self) {
        self.report_vad("vad-user-started-speaking");
        self.outbox.push(signal("user-started-speaking"));
        self.interrupt();
    }

    fn report_vad(&mut self, kind: &str) {
        self.outbox.extend(self.reports_vad.then(|| signal(kind)));
    }

    fn interrupt(&mut self) {
        self.thinking = None;
        self.mouth.interrupt(&mut self.outbox);
    }

    fn think(&mut self, work: impl FnOnce() -> Result<Thought, EngineError> + Send + 'static) {
        self.thinking = Some(blocking(work).boxed());
    }

    /// Has the talking bot say `lines`, once it has their sound.
    fn prepare(&mut self, lines: Vec<Line>, aloud: bool) {
        let Mind::Talking { talker, .. } = &self.mind else { return };
        let talker = (aloud && !self.skips_speech).then(|| Arc::clone(talker));
        let voiced = move |line: Line| {
            let sound = talker.as_ref().map(|talker| talker.sound_of(&line.text)).transpose()?;
            Ok((line, sound))
        };
        self.think(|| lines.into_iter().map(voiced).collect::<Result<_, _>>().map(Thought::Reply));
    }

    fn act_on(&mut self, thought: Thought) {
        match thought {
            Thought::Heard(text) => {
                self.outbox.extend(messages::transcript(&text));
                self.outbox
                    .extend([with_text("user-llm-text", &text), signal("user-stopped-speaking")]);
                self.prepare(reply_to(&text), true);
            }
            Thought::Reply(utterances) => {
                utterances.into_iter().for_each(|utterance| self.mouth.say(utterance, None));
            }
        }
    }

    /// Moves what is due by `now` to the outbox, and says when more will be.
    fn poll(&mut self, now: Instant) -> Option<Instant> {
        if let Mind::Timing { reply, .. } = &mut self.mind
            && let Some(TimedReply { onset, to }) = reply.take()
        {
            if now + HEAD_START < onset {
                *reply = Some(TimedReply { onset, to });
                return Some(onset - HEAD_START);
            }
            if to == Prompt::Speech {
                self.report_vad("vad-user-stopped-speaking");
                self.outbox.push(signal("user-stopped-speaking"));
            }
            let aloud = !self.skips_speech && to != Prompt::Text { is_answered_aloud: false };
            self.mouth.say((line("Okay."), aloud.then(okay)), Some(onset));
            // Writing those messages took time, which the silence must not count again.
            return self.mouth.poll(now.max(Instant::now()), &mut self.outbox);
        }
        self.mouth.poll(now, &mut self.outbox)
    }
}
