//! One live call: socket, microphone and ear. It writes the timeline, and decides nothing.

mod dial;
mod ear;
mod hearing;
mod limits;
mod link;
mod mic;

use std::future::pending;
use std::io;
use std::sync::{Arc, mpsc};
use std::time::Duration;

pub(crate) use dial::DialError;
pub(crate) use ear::LEAD_IN;

use crate::audio::{Pcm, SampleRate, Side};
use crate::engines::{EngineError, Transcriber};
use crate::scenario::EventKind;
use crate::timeline::{Closing, Entry, Happening, Report, Sent, SentInput, Timeline, Utterance};
use crate::wire::{Address, Incoming, Outgoing, Wire};
use ear::{Ear, Heard};
use hearing::Hearing;
use link::{Crossing, Link};

/// How often a call looks up with no message to prompt it: while the bot sounds, and otherwise.
const LISTENING_TICK: Duration = Duration::from_millis(20);
const IDLE_TICK: Duration = Duration::from_millis(250);
/// How long after the caller's speech inference is held back for a bot that makes no sound.
const LONGEST_HUSH: Duration = Duration::from_secs(5);

/// What a call hands to its recording.
pub(crate) enum Tape {
    Entry(Entry),
    Audio(Side, Duration, Pcm),
}

/// How to place a call.
pub(crate) struct CallSetup {
    pub(crate) address: Address,
    pub(crate) connect_timeout: Duration,
    pub(crate) wire: Box<dyn Wire>,
    /// The microphone's rate, if the caller speaks.
    pub(crate) mic: Option<SampleRate>,
    pub(crate) transcriber: Option<Arc<dyn Transcriber>>,
    pub(crate) tape: Option<mpsc::Sender<Tape>>,
}

/// A turn's input, ready to go.
#[derive(Clone)]
pub(crate) enum Saying {
    Typed(String),
    Keys(String),
    /// Audible speech at the microphone's rate.
    Spoken {
        text: String,
        audio: Arc<Pcm>,
    },
    Nothing,
}

pub(crate) struct Call {
    link: Link,
    wire: Box<dyn Wire>,
    hearing: Option<Hearing>,
    ear: Ear,
    log: Log,
    now: Duration,
    /// Whether the bot takes audio, and whether it gives any.
    abilities: (bool, bool),
    reports: usize,
    report_bytes: usize,
}

struct Log {
    timeline: Timeline,
    tape: Option<mpsc::Sender<Tape>>,
}

impl Log {
    fn note(&mut self, at: Duration, what: Happening) {
        let entry = Entry { at, what };
        self.record(|| Tape::Entry(entry.clone()));
        self.timeline.push(entry);
    }

    fn record(&self, item: impl FnOnce() -> Tape) {
        if let Some(tape) = &self.tape {
            // A recording that has failed says so when it is finished.
            let _ = tape.send(item());
        }
    }
}

impl Call {
    /// Connects. The outer error is this machine's, the inner one the bot's.
    pub(crate) async fn place(setup: CallSetup) -> io::Result<Result<Self, DialError>> {
        let CallSetup { mut address, connect_timeout, wire, mic, transcriber, tape } = setup;
        wire.annotate(&mut address.url);
        let mic = mic.map(|rate| (rate, wire.mic_encoder(rate)));
        let link = Link::open(address, connect_timeout, wire.opening(), mic).await?;
        Ok(link.map(|link| Self {
            link,
            wire,
            hearing: transcriber.map(Hearing::new),
            ear: Ear::default(),
            log: Log { timeline: Timeline::default(), tape },
            now: Duration::ZERO,
            abilities: (true, true),
            reports: 0,
            report_bytes: 0,
        }))
    }

    pub(crate) fn timeline(&self) -> &Timeline {
        &self.log.timeline
    }

    /// The time up to which the timeline is complete.
    pub(crate) fn now(&self) -> Duration {
        self.now
    }

    /// Whether the bot takes audio, and whether it gives any, by its own word.
    pub(crate) fn bot_abilities(&self) -> (bool, bool) {
        self.abilities
    }

    /// Adds something of the caller's own, such as a verdict, to the timeline.
    pub(crate) fn note(&mut self, what: Happening) {
        self.log.note(self.now, what);
    }

    /// Whether the bot is working on its reply to the caller's speech. It may share this machine,
    /// so inference that can wait should.
    pub(crate) fn is_hushed(&self) -> bool {
        let timeline = self.timeline();
        let Some(speech) = timeline.sends.last().and_then(Sent::utterance) else { return false };
        (speech.last_audible..speech.last_audible + LONGEST_HUSH).contains(&self.now)
            && timeline.closed.is_none()
            && timeline.speech.stretches_from(speech.last_audible).is_empty()
    }

    /// Returns when the timeline may have grown, and at `until` at the latest. Safe to cancel.
    pub(crate) async fn wait(&mut self, until: Option<Duration>) -> Result<(), EngineError> {
        let tick = if self.ear.is_busy() { LISTENING_TICK } else { IDLE_TICK };
        let until = until.unwrap_or(Duration::MAX).min(self.now + tick);
        let hushed = self.is_hushed();
        let transcript = async {
            let Some(hearing) = &mut self.hearing else { return pending().await };
            if !hushed {
                hearing.start();
            }
            hearing.next().await
        };
        let transcript = tokio::select! {
            () = self.link.wait(until) => None,
            transcript = transcript => Some(transcript),
        };
        self.catch_up();
        if let Some((piece, text)) = transcript.transpose()? {
            self.note(Happening::Transcript { piece, text });
        }
        Ok(())
    }

    /// Gives the bot an image to fetch.
    pub(crate) fn show(&mut self, bytes: &[u8], media_type: &str) {
        self.link.send(self.wire.encode(Outgoing::Image { bytes, media_type }));
    }

    /// Takes the caller's turn number `turn`, which was due at `due`.
    pub(crate) fn say(&mut self, turn: usize, due: Duration, saying: Saying) {
        let (at, input) = match saying {
            Saying::Typed(text) => {
                (self.link.send(self.wire.encode(Outgoing::Text(&text))), SentInput::Typed(text))
            }
            Saying::Keys(keys) => {
                (self.link.send(self.wire.encode(Outgoing::Keys(&keys))), SentInput::Keys(keys))
            }
            Saying::Spoken { text, audio } => {
                let (at, start) = self.link.say(audio.clone());
                let (first, last) = audio.audible_span().unwrap_or_default();
                let (first_audible, last_audible, end) =
                    (start + first, start + last, start + audio.duration());
                (at, SentInput::Spoken(Utterance { text, start, first_audible, last_audible, end }))
            }
            Saying::Nothing => (self.now, SentInput::Nothing),
        };
        self.catch_up();
        self.note(Happening::Sent(Sent { turn, at, due, input }));
    }

    /// Ends the call. With `transcribe_rest`, all that was heard is transcribed first.
    pub(crate) async fn hang_up(mut self, transcribe_rest: bool) -> Timeline {
        self.catch_up();
        self.note(Happening::HungUp);
        // Just after the hang-up, so that speech which it cut short never counts as finished.
        self.now += Duration::from_nanos(1);
        self.ear.cut(self.now);
        self.listen(self.now);
        for message in self.wire.closing() {
            self.link.send(message);
        }
        let Self { link, hearing, mut log, now, .. } = self;
        let rest = async {
            let Some(mut hearing) = hearing.filter(|_| transcribe_rest) else { return };
            while !hearing.is_done() {
                hearing.start();
                // No check reads these pieces, so one that fails is only left without its text.
                let Ok((piece, text)) = hearing.next().await else { return };
                log.note(now, Happening::Transcript { piece, text });
            }
        };
        tokio::join!(link.close(), rest);
        log.timeline
    }

    fn catch_up(&mut self) {
        let (now, crossings) = self.link.take();
        for (at, crossing) in crossings {
            self.listen(at);
            match crossing {
                Crossing::MicFrame { late, captured, pcm } => {
                    self.log.note(at, Happening::MicFrame { late });
                    self.log.record(|| Tape::Audio(Side::Caller, captured, pcm));
                }
                _ if self.timeline().closed.is_some() => {}
                Crossing::Closed(closing) => self.close(at, closing),
                Crossing::Message(message) => {
                    if let Err(fault) = self.receive(at, &message) {
                        self.ear.interrupt(at);
                        self.close(at, Closing::Misbehaved(fault));
                    }
                }
            }
        }
        self.listen(now);
        self.now = now;
    }

    fn close(&mut self, at: Duration, closing: Closing) {
        self.ear.bot_stopped(at);
        self.log.note(at, Happening::Closed(closing));
    }

    fn receive(&mut self, at: Duration, message: &str) -> Result<(), String> {
        let report = match self.wire.decode(message)? {
            Incoming::Report(report) => report,
            Incoming::Audio(pcm) => {
                self.log
                    .note(at, Happening::BotAudio { samples: pcm.samples.len(), rate: pcm.rate });
                self.ear.audio(at, pcm);
                let (frames, audio) = self.ear.backlog(at);
                if frames > limits::QUEUED_FRAMES || audio > limits::QUEUED_AUDIO {
                    return Err(format!(
                        "sent {} s of audio ahead of time, in {frames} frames",
                        audio.as_secs()
                    ));
                }
                return Ok(());
            }
        };
        self.reports += 1;
        self.report_bytes += message.len();
        if self.reports > limits::REPORTS || self.report_bytes > limits::REPORT_BYTES {
            return Err(format!(
                "flooded the call with {} messages of {} MiB",
                self.reports,
                self.report_bytes >> 20
            ));
        }
        match report {
            Report::Ready { hears, speaks } if self.timeline().ready.is_none() => {
                self.abilities = (hears, speaks);
                for message in self.wire.setup() {
                    self.link.send(message);
                }
            }
            Report::Event { kind: EventKind::BotStartedSpeaking, .. } => self.ear.bot_started(at),
            Report::Event { kind: EventKind::BotStoppedSpeaking, .. } => self.ear.bot_stopped(at),
            Report::Event { kind: EventKind::BotInterrupted, .. } => self.ear.interrupt(at),
            _ => {}
        }
        self.log.note(at, Happening::Bot(report));
        Ok(())
    }

    fn listen(&mut self, now: Duration) {
        for heard in self.ear.listen(now) {
            match heard {
                Heard::Sound(at, sound) => self.log.note(at, Happening::Sound(sound)),
                Heard::Played(at, pcm) => self.log.record(|| Tape::Audio(Side::Bot, at, pcm)),
                Heard::PieceAudio(pcm) => {
                    if let Some(hearing) = &mut self.hearing {
                        hearing.add(pcm);
                    }
                }
            }
        }
    }
}
