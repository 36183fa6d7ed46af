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

use super::engines::{BotEngines, blocking};
use super::messages::{self, Request, signal, with_data, with_text};
use super::playback::{Playback, VoicedPart, okay};
use super::rules::{GREETING, ReplyPart, part, reply_to};
use super::turns::{TurnChange, TurnDetector};
use crate::audio::{Pcm, is_audible};
use crate::engines::EngineError;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const LARGEST_MESSAGE: usize = 16 << 20;
/// A timed reply leaves this early, and silence makes up the difference.
const HEAD_START: Duration = Duration::from_millis(5);

/// How the bot answers.
#[derive(Clone)]
pub(super) enum Mode {
    /// By its rules, with real engines.
    Talking(Arc<BotEngines>),
    /// With "Okay", this long after the caller's last sound.
    Timing(Duration),
}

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
            output = if_any(call.engine_work.as_mut()) => {
                call.engine_work = None;
                output.map(|output| call.act_on(output))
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
enum EngineOutput {
    Heard(String),
    Reply(Vec<VoicedPart>),
}

/// A [`Mode`], with what one call keeps for it.
enum ModeState {
    Talking { engines: Arc<BotEngines>, turns: Box<TurnDetector> },
    Timing { delay: Duration, reply: Option<TimedReply> },
}

struct TimedReply {
    onset: Instant,
    to: CallerInput,
}

#[derive(PartialEq)]
enum CallerInput {
    Speech,
    Text { is_answered_aloud: bool },
}

struct Call {
    mode: ModeState,
    playback: Playback,
    engine_work: Option<BoxFuture<'static, Result<EngineOutput, EngineError>>>,
    outbox: Vec<Value>,
    skips_speech: bool,
    reports_vad: bool,
}

impl Call {
    fn new(mode: Mode) -> Self {
        let mode = match mode {
            Mode::Timing(delay) => ModeState::Timing { delay, reply: None },
            Mode::Talking(engines) => {
                let turns = Box::new(TurnDetector::new(engines.silero.detector()));
                ModeState::Talking { engines, turns }
            }
        };
        let (playback, outbox) = (Playback::new(), Vec::new());
        Self { mode, playback, engine_work: None, outbox, skips_speech: false, reports_vad: false }
    }

    fn receive(&mut self, request: Request, now: Instant) -> Result<(), EngineError> {
        match request {
            Request::Connect { skip_tts, wants_audio } => {
                (self.skips_speech, self.playback.sends_audio) = (skip_tts, wants_audio);
            }
            Request::Ready { id } => {
                self.outbox.push(messages::ready(id));
                self.prepare(vec![part(GREETING)], true);
            }
            Request::ReportVad => self.reports_vad = true,
            Request::Audio(audio) => self.hear(&audio, now)?,
            Request::Text { id, text, is_answered_aloud } => {
                self.interrupt();
                self.outbox.extend([messages::typed(id, &text), with_text("user-llm-text", &text)]);
                if let ModeState::Timing { delay, reply } = &mut self.mode {
                    let to = CallerInput::Text { is_answered_aloud };
                    *reply = Some(TimedReply { onset: now + *delay, to });
                }
                self.prepare(reply_to(&text), is_answered_aloud);
            }
            Request::HangUp => {}
        }
        Ok(())
    }

    fn hear(&mut self, audio: &Pcm, arrival: Instant) -> Result<(), EngineError> {
        match &mut self.mode {
            ModeState::Timing { delay, reply } => {
                let Some(last) = audio.samples.iter().rposition(|&sample| is_audible(sample))
                else {
                    return Ok(());
                };
                // A live microphone sends a frame once the whole of it has been captured.
                let onset = arrival + *delay - audio.rate.duration_of(audio.samples.len() - last);
                let before = reply.replace(TimedReply { onset, to: CallerInput::Speech });
                if before.is_none_or(|before| before.to != CallerInput::Speech) {
                    self.caller_started();
                }
            }
            ModeState::Talking { engines, turns } => {
                let engines = Arc::clone(engines);
                for change in turns.push(audio)? {
                    match change {
                        TurnChange::Started => self.caller_started(),
                        TurnChange::Stopped(turn) => {
                            self.report_vad("vad-user-stopped-speaking");
                            let transcriber = Arc::clone(&engines.transcriber);
                            self.start_engine_work(move || {
                                transcriber.transcribe(&turn).map(EngineOutput::Heard)
                            });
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
        self.engine_work = None;
        self.playback.interrupt(&mut self.outbox);
    }

    fn start_engine_work(
        &mut self,
        work: impl FnOnce() -> Result<EngineOutput, EngineError> + Send + 'static,
    ) {
        self.engine_work = Some(blocking(work).boxed());
    }

    /// Has the talking bot say `parts`, once their sound is made.
    fn prepare(&mut self, parts: Vec<ReplyPart>, aloud: bool) {
        let ModeState::Talking { engines, .. } = &self.mode else { return };
        let engines = (aloud && !self.skips_speech).then(|| Arc::clone(engines));
        let voiced = move |part: ReplyPart| {
            let sound = engines.as_ref().map(|engines| engines.sound_of(&part.text)).transpose()?;
            Ok((part, sound))
        };
        self.start_engine_work(|| {
            parts.into_iter().map(voiced).collect::<Result<_, _>>().map(EngineOutput::Reply)
        });
    }

    fn act_on(&mut self, output: EngineOutput) {
        match output {
            EngineOutput::Heard(text) => {
                self.outbox.extend(messages::transcript(&text));
                self.outbox
                    .extend([with_text("user-llm-text", &text), signal("user-stopped-speaking")]);
                self.prepare(reply_to(&text), true);
            }
            EngineOutput::Reply(parts) => {
                parts.into_iter().for_each(|part| self.playback.say(part, None));
            }
        }
    }

    /// Moves what is due by `now` to the outbox, and says when more will be.
    fn poll(&mut self, now: Instant) -> Option<Instant> {
        if let ModeState::Timing { reply, .. } = &mut self.mode
            && let Some(TimedReply { onset, to }) = reply.take()
        {
            if now + HEAD_START < onset {
                *reply = Some(TimedReply { onset, to });
                return Some(onset - HEAD_START);
            }
            if to == CallerInput::Speech {
                self.report_vad("vad-user-stopped-speaking");
                self.outbox.push(signal("user-stopped-speaking"));
            }
            let aloud = !self.skips_speech && to != CallerInput::Text { is_answered_aloud: false };
            self.playback.say((part("Okay."), aloud.then(okay)), Some(onset));
            // Writing those messages took time, which the silence must not count again.
            return self.playback.poll(now.max(Instant::now()), &mut self.outbox);
        }
        self.playback.poll(now, &mut self.outbox)
    }
}
