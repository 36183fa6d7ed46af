//! One live call: socket, microphone and ear. It writes the timeline, and decides nothing.

use std::collections::VecDeque;
use std::future::pending;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::transcription::Transcription;
use crate::audio::SampleRate;
use crate::audio::line::ImpairedLine;
use crate::caller::ReadyInput;
use crate::engine::VoiceDetector;
use crate::engines::EngineError;
use crate::listen::{Ear, RecordedItem, TimelineBuilder};
use crate::scenario::WireKind;
use crate::timeline::{
    Closing, EventKind, Happening, Intent, Report, Sent, SentInput, Timeline, Utterance,
};
use crate::transport::limits::Usage;
use crate::transport::{Crossing, DialError, Dialling, Link, Mic};
use crate::wire::{self, Frame, Incoming, Outgoing, Wire};

/// How often a call looks up with no message to prompt it: while the bot sounds, and otherwise.
const LISTENING_TICK: Duration = Duration::from_millis(20);
const IDLE_TICK: Duration = Duration::from_millis(250);
/// How long after the caller's speech inference is held back for a bot that makes no sound.
const LONGEST_HUSH: Duration = Duration::from_secs(5);

/// How to place a call.
pub(crate) struct CallSetup {
    pub(crate) dialling: Dialling,
    /// When the call began to ring, if that was before this address was known.
    pub(crate) dialled: Option<Instant>,
    pub(crate) wire: Box<dyn Wire>,
    /// The microphone's rate, if the caller speaks.
    pub(crate) mic: Option<SampleRate>,
    pub(crate) line: Option<ImpairedLine>,
    /// What tells the bot's voice from its other sounds.
    pub(crate) detector: Option<Box<dyn VoiceDetector>>,
    pub(crate) transcription: Option<Transcription>,
    pub(crate) tape: Option<mpsc::Sender<RecordedItem>>,
}

pub(crate) struct Call {
    link: Link,
    wire: Box<dyn Wire>,
    /// The wire's kind, until the bot's first message has been held against it.
    unproven: Option<WireKind>,
    transcription: Option<Transcription>,
    builder: TimelineBuilder,
    now: Duration,
    /// Whether the bot takes audio, and whether it gives any.
    abilities: (bool, bool),
    /// The echo of each of the bot's marks, and when the audio before it will have played.
    echoes: VecDeque<(Duration, String)>,
    usage: Usage,
}

impl Call {
    pub(crate) async fn place(setup: CallSetup) -> Result<Self, DialError> {
        let CallSetup { mut dialling, dialled, wire, .. } = setup;
        let kind = dialling.wire;
        if let Some(url) = dialling.address.url_mut() {
            wire.annotate(url);
        }
        let mic = setup.mic.map(|rate| (Mic::new(rate, setup.line), wire.mic_encoder(rate)));
        let link = Link::open(dialling, wire.opening(), wire.numbering(), mic).await?;
        let mut builder = TimelineBuilder::new(Ear::new(setup.detector), setup.tape);
        let answered = dialled.map(|at| Report::Answered { rang: link.opened() - at });
        if let Some(report) = answered.or_else(|| wire.on_connect()) {
            builder.report(Duration::ZERO, report);
        }
        Ok(Self {
            link,
            wire,
            unproven: Some(kind),
            transcription: setup.transcription,
            builder,
            now: Duration::ZERO,
            abilities: (true, true),
            echoes: VecDeque::new(),
            usage: Usage::default(),
        })
    }

    pub(crate) fn timeline(&self) -> &Timeline {
        &self.builder.timeline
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
        self.builder.note(self.now, what);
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
        let tick = if self.builder.ear.is_busy() { LISTENING_TICK } else { IDLE_TICK };
        let echo = self.echoes.front().map(|echo| echo.0);
        let due = self.wire.next_due().filter(|_| self.timeline().closed.is_none());
        let until = until.into_iter().chain(echo).chain(due).fold(self.now + tick, Duration::min);
        let hushed = self.is_hushed();
        let transcript = async {
            let Some(transcription) = &mut self.transcription else { return pending().await };
            if !hushed {
                transcription.start();
            }
            transcription.next().await
        };
        let transcript = tokio::select! {
            () = self.link.wait(until) => None,
            transcript = transcript => Some(transcript),
        };
        self.catch_up();
        if let Some(transcript) = transcript.transpose()? {
            self.note(transcript);
        }
        self.builder.ear.take_fault().map_or(Ok(()), Err)
    }

    /// Gives the bot an image to fetch.
    pub(crate) fn show(&mut self, bytes: &[u8], media_type: &str) {
        self.send(Outgoing::Image { bytes, media_type });
    }

    /// Takes the caller's turn number `turn`, which was due at `due`.
    pub(crate) fn say(&mut self, turn: usize, due: Duration, saying: ReadyInput, intent: Intent) {
        let keys = if let ReadyInput::Keys(keys) = &saying { keys.len() } else { 0 };
        let keyed = self.wire.key_time() * keys as u32;
        let (at, input) = match saying {
            ReadyInput::Typed(text) => (self.send(Outgoing::Text(&text)), SentInput::Typed(text)),
            ReadyInput::Keys(keys) => (self.send(Outgoing::Keys(&keys)), SentInput::Keys(keys)),
            ReadyInput::Spoken { text, audio } => {
                let (at, start) = self.link.say(audio.clone());
                let (first, last) = audio.audible_span().unwrap_or_default();
                let (first_audible, last_audible, end) =
                    (start + first, start + last, start + audio.duration());
                (at, SentInput::Spoken(Utterance { text, start, first_audible, last_audible, end }))
            }
            ReadyInput::Nothing => (self.now, SentInput::Nothing),
        };
        self.catch_up();
        self.note(Happening::Sent(Sent { turn, at, due, input, keyed, intent }));
    }

    /// Ends the call. All that was heard is transcribed first, unless that is cancelled.
    pub(crate) async fn hang_up(mut self, cancel: &CancellationToken) -> Timeline {
        if self.timeline().closed.is_none() {
            cancel.run_until_cancelled(self.link.round_trip()).await;
        }
        self.catch_up();
        if let Some(summary) = self.wire.summary() {
            self.note(Happening::Bot(summary));
        }
        self.now = self.builder.hang_up(self.now);
        self.pass_on_pieces();
        let Self { link, wire, transcription, mut builder, now, .. } = self;
        let rest = async {
            let Some(mut transcription) = transcription else { return };
            while !transcription.is_done() {
                transcription.start();
                // A piece that fails is left without its text, and a check on it undecided.
                let Ok(transcript) = transcription.next().await else { return };
                builder.note(now, transcript);
            }
        };
        let (fault, _) = tokio::join!(link.close(wire.closing()), cancel.run_until_cancelled(rest));
        if let Some(fault) = fault.filter(|_| builder.timeline.closed.is_none()) {
            builder.close(now, fault);
        }
        builder.timeline
    }

    /// Tells when its messages left.
    fn send(&mut self, outgoing: Outgoing<'_>) -> Duration {
        self.link.send(self.wire.encode(outgoing))
    }

    /// Answers each mark whose audio has played by `now`, or has been dropped.
    fn echo_marks(&mut self, now: Duration) {
        let is_empty = self.builder.ear.backlog(now).1.is_zero();
        while let Some((_, echo)) = self.echoes.pop_front_if(|echo| is_empty || echo.0 <= now) {
            self.link.send(vec![Frame::Text(echo)]);
        }
    }

    fn catch_up(&mut self) {
        let (now, crossings) = self.link.take();
        for (at, crossing) in crossings {
            match crossing {
                Crossing::MicFrame { late, captured, pcm } => {
                    self.builder.mic_frame(at, late, captured, pcm);
                    self.take_overdue(at);
                }
                Crossing::Paused(length) => self.builder.note(at, Happening::Paused { length }),
                _ if self.timeline().closed.is_some() => {}
                Crossing::Closed(closing) => self.close(at, closing),
                Crossing::Report(report) => self.receive(at, Ok(vec![Incoming::Report(report)])),
                Crossing::Frame(frame) => {
                    let decoded = self.decode(at, frame);
                    self.receive(at, decoded);
                }
            }
        }
        self.take_overdue(now);
        self.builder.listen(now);
        self.echo_marks(now);
        self.pass_on_pieces();
        self.now = now;
    }

    fn take_overdue(&mut self, at: Duration) {
        if self.timeline().closed.is_none() {
            let overdue = self.wire.overdue(at);
            self.receive(at, Ok(overdue));
        }
    }

    fn pass_on_pieces(&mut self) {
        let pieces = self.builder.take_pieces();
        if let Some(transcription) = &mut self.transcription {
            pieces.into_iter().for_each(|piece| transcription.add(piece, &self.builder.timeline));
        }
    }

    fn close(&mut self, at: Duration, closing: Closing) {
        if self.wire.close_empties_speaker() {
            self.builder.lose_unplayed(at);
        }
        let crash = self.wire.sign_of_crash().filter(|_| closing == Closing::HungUp);
        self.builder.close(at, crash.map_or(closing, |sign| Closing::Crashed(sign.into())));
    }

    /// An error says what the bot did wrong.
    fn decode(&mut self, at: Duration, frame: Frame) -> Result<Vec<Incoming>, String> {
        if let Frame::Text(message) = &frame {
            wire::check_message(message)?;
        }
        if let Some(other) = self.unproven.take().and_then(|own| wire::speaker_of(&frame, own)) {
            return Err(format!("speaks the protocol of --wire {other}"));
        }
        match frame {
            Frame::Text(message) => self.wire.decode(at, &message),
            Frame::Binary(message) => self.wire.decode_binary(at, &message),
            Frame::Sound(_) | Frame::Keys(_) => unreachable!("only the caller sends these"),
        }
    }

    /// Takes in what the bot sent, and stops listening at its first fault.
    fn receive(&mut self, at: Duration, decoded: Result<Vec<Incoming>, String>) {
        let taken = decoded.and_then(|all| all.into_iter().try_for_each(|it| self.take(at, it)));
        if let Err(fault) = taken {
            self.builder.close(at, Closing::Misbehaved(fault));
        }
        self.echo_marks(at);
    }

    fn take(&mut self, at: Duration, incoming: Incoming) -> Result<(), String> {
        match incoming {
            Incoming::Audio(pcm) => {
                let rate = pcm.rate;
                self.builder.audio(at, pcm);
                let backlog = self.builder.ear.backlog(at);
                self.usage.add_audio(at, rate, backlog)?;
                self.check_pace(at, backlog.1)?;
            }
            Incoming::Silence(length) => self.builder.ear.allow_silence(length),
            Incoming::Mark { echo } => {
                self.usage.add_kept(echo.len())?;
                self.echoes.push_back((at + self.builder.ear.backlog(at).1, echo));
                self.builder.report(at, Report::Other("mark".into()));
            }
            Incoming::Report(report) => {
                self.usage.add_report(&report)?;
                match report {
                    Report::Ready { hears, speaks } if self.timeline().ready.is_none() => {
                        self.abilities = (hears, speaks);
                        self.link.send(self.wire.setup());
                    }
                    Report::Event { kind: EventKind::BotInterrupted, .. }
                        if !self.wire.interruption_empties_speaker() =>
                    {
                        self.builder.interruption_alone(at, report);
                        return Ok(());
                    }
                    Report::Event { kind: EventKind::BotInterrupted, .. } => {
                        self.link.send(self.wire.cleared());
                    }
                    _ => {}
                }
                self.builder.report(at, report);
            }
            Incoming::Clear => self.builder.clear(at),
            Incoming::Answer(frame) => drop(self.link.send(vec![frame])),
            Incoming::HangUp => self.close(at, Closing::HungUp),
        }
        Ok(())
    }

    /// Audio that we read late looks like audio that was sent early.
    fn check_pace(&self, at: Duration, backlog: Duration) -> Result<(), String> {
        let is_over = |most| backlog > most + self.timeline().held_up(Duration::ZERO, at);
        match self.wire.longest_queue().filter(|&most| backlog > most && is_over(most)) {
            Some(most) => Err(format!(
                "sent its audio over {} ms ahead of time; this wire has no queue for it, so a caller would lose it",
                most.as_millis()
            )),
            None => Ok(()),
        }
    }
}
