//! One live call: socket, microphone and ear. It writes the timeline, and decides nothing.

use std::collections::VecDeque;
use std::future::pending;
use std::io;
use std::sync::mpsc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::transcription::Transcription;
use crate::audio::SampleRate;
use crate::audio::line::ImpairedLine;
use crate::caller::ReadyInput;
use crate::engine::VoiceDetector;
use crate::engines::EngineError;
use crate::listen::{Ear, RecordedItem, TimelineBuilder};
use crate::timeline::{Closing, Happening, Report, Sent, SentInput, Timeline, Utterance};
use crate::transport::Address;
use crate::transport::limits::{self, Usage};
use crate::transport::{Crossing, DialError, Link, Mic};
use crate::wire::{Incoming, Outgoing, Wire};

/// How often a call looks up with no message to prompt it: while the bot sounds, and otherwise.
const LISTENING_TICK: Duration = Duration::from_millis(20);
const IDLE_TICK: Duration = Duration::from_millis(250);
/// How long after the caller's speech inference is held back for a bot that makes no sound.
const LONGEST_HUSH: Duration = Duration::from_secs(5);

/// How to place a call.
pub(crate) struct CallSetup {
    pub(crate) address: Address,
    pub(crate) connect_timeout: Duration,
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
    /// Connects. The outer error is this machine's, the inner one the bot's.
    pub(crate) async fn place(setup: CallSetup) -> io::Result<Result<Self, DialError>> {
        let CallSetup {
            mut address,
            connect_timeout,
            wire,
            mic,
            line,
            detector,
            transcription,
            tape,
        } = setup;
        wire.annotate(&mut address.url);
        let mic = mic.map(|rate| (Mic::new(rate, line), wire.mic_encoder(rate)));
        let link =
            Link::open(address, connect_timeout, wire.opening(), wire.numbering(), mic).await?;
        let mut builder = TimelineBuilder::new(Ear::new(detector), tape);
        if let (Ok(_), Some(report)) = (&link, wire.on_connect()) {
            builder.report(Duration::ZERO, report);
        }
        Ok(link.map(|link| Self {
            link,
            wire,
            transcription,
            builder,
            now: Duration::ZERO,
            abilities: (true, true),
            echoes: VecDeque::new(),
            usage: Usage::default(),
        }))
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
        let until = until.into_iter().chain(echo).fold(self.now + tick, Duration::min);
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
    pub(crate) fn say(&mut self, turn: usize, due: Duration, saying: ReadyInput) {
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
        self.note(Happening::Sent(Sent { turn, at, due, input }));
    }

    /// Ends the call. All that was heard is transcribed first, unless that is cancelled.
    pub(crate) async fn hang_up(mut self, cancel: &CancellationToken) -> Timeline {
        if self.timeline().closed.is_none() {
            cancel.run_until_cancelled(self.link.round_trip()).await;
        }
        self.catch_up();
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
        tokio::join!(link.close(wire.closing()), cancel.run_until_cancelled(rest));
        builder.timeline
    }

    /// Tells when the first of its messages left.
    fn send(&mut self, outgoing: Outgoing<'_>) -> Duration {
        let messages = self.wire.encode(outgoing).into_iter();
        messages.map(|message| self.link.send(message)).min().unwrap_or(self.now)
    }

    /// Answers each mark whose audio has played by `now`, or has been dropped.
    fn echo_marks(&mut self, now: Duration) {
        let is_empty = self.builder.ear.backlog(now).1.is_zero();
        while let Some((_, echo)) = self.echoes.pop_front_if(|echo| is_empty || echo.0 <= now) {
            self.link.send(echo);
        }
    }

    fn catch_up(&mut self) {
        let (now, crossings) = self.link.take();
        for (at, crossing) in crossings {
            match crossing {
                Crossing::MicFrame { late, captured, pcm } => {
                    self.builder.mic_frame(at, late, captured, pcm)
                }
                Crossing::Paused(length) => self.builder.note(at, Happening::Paused { length }),
                _ if self.timeline().closed.is_some() => {}
                Crossing::Closed(closing) => {
                    if self.wire.close_empties_speaker() {
                        self.builder.lose_unplayed(at);
                    }
                    self.builder.close(at, closing);
                }
                Crossing::Message(message) => {
                    if let Err(fault) = self.receive(at, &message) {
                        self.builder.close(at, Closing::Misbehaved(fault));
                    }
                    self.echo_marks(at);
                }
            }
        }
        self.builder.listen(now);
        self.echo_marks(now);
        self.pass_on_pieces();
        self.now = now;
    }

    fn pass_on_pieces(&mut self) {
        let pieces = self.builder.take_pieces();
        if let Some(transcription) = &mut self.transcription {
            pieces.into_iter().for_each(|piece| transcription.add(piece, &self.builder.timeline));
        }
    }

    /// An error says what the bot did wrong.
    fn receive(&mut self, at: Duration, message: &str) -> Result<(), String> {
        limits::check_message(message)?;
        match self.wire.decode(message)? {
            Incoming::Audio(pcm) => {
                let rate = pcm.rate;
                self.builder.audio(at, pcm);
                self.usage.add_audio(at, rate, self.builder.ear.backlog(at))?;
            }
            Incoming::Mark { echo } => {
                self.usage.add_kept(echo.len())?;
                self.echoes.push_back((at + self.builder.ear.backlog(at).1, echo));
                self.builder.report(at, Report::Other("mark".into()));
            }
            Incoming::Report(report) => {
                self.usage.add_report(&report)?;
                if let (Report::Ready { hears, speaks }, None) = (&report, self.timeline().ready) {
                    self.abilities = (*hears, *speaks);
                    for message in self.wire.setup() {
                        self.link.send(message);
                    }
                }
                self.builder.report(at, report);
            }
        }
        Ok(())
    }
}
