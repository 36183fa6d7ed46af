//! A call on virtual time, for exact tests: a real ear and timeline, with no socket or engine.
//!
//! Speech is a flat signal whose level names its words, so "transcription" is a look-up.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;

use super::fake_listener::FakeListener;
use crate::audio::{Pcm, SampleRate};
use crate::listen::{Ear, RecordedItem, TimelineBuilder, Vocabulary};
use crate::scenario::{EventKind, Scenario};
use crate::timeline::{
    Closing, Entry, Happening, Report, Sent, SentInput, Timeline, ToolCall, ToolEnd, Utterance,
};

const FIRST_LEVEL: i16 = 1000;
/// How long each utterance of the caller's lasts. All of it is audible.
pub const UTTERANCE_MS: u64 = 1000;

pub const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

#[derive(Debug, Clone)]
enum Cue {
    Report(Report),
    /// Words, or none for silence.
    Audio(Option<String>, Duration),
    Close(Closing),
    Pause(Duration),
    LateFrame(Duration),
}

/// What a bot does, step after step, in times from the start of the caller's turn.
#[derive(Debug, Clone, Default)]
pub struct Act {
    cues: Vec<(Duration, Cue)>,
    time: Duration,
}

impl Act {
    pub fn at(milliseconds: u64) -> Self {
        Self::default().wait(milliseconds)
    }

    pub fn wait(mut self, milliseconds: u64) -> Self {
        self.time += ms(milliseconds);
        self
    }

    fn cue(mut self, cue: Cue) -> Self {
        self.cues.push((self.time, cue));
        self
    }

    pub fn report(self, report: Report) -> Self {
        self.cue(Cue::Report(report))
    }

    pub fn signal(self, kind: EventKind) -> Self {
        self.report(Report::signal(kind))
    }

    pub fn event(self, kind: EventKind, text: &str, fields: Value) -> Self {
        self.report(Report::Event {
            kind,
            text: text.into(),
            fields: serde_json::from_value(fields).unwrap(),
        })
    }

    /// One LLM run, of 10 ms.
    pub fn writes(self, text: &str) -> Self {
        let begun = self.signal(EventKind::LlmStarted).wait(5);
        let tokens = text
            .split_inclusive(' ')
            .fold(begun, |act, token| act.report(Report::LlmText(token.into())));
        tokens.wait(5).report(Report::LlmStopped)
    }

    /// Audio alone. Empty words are a noise.
    pub fn sound(self, words: &str, milliseconds: u64) -> Self {
        self.cue(Cue::Audio(Some(words.into()), ms(milliseconds))).wait(milliseconds)
    }

    pub fn silence(self, milliseconds: u64) -> Self {
        self.cue(Cue::Audio(None, ms(milliseconds))).wait(milliseconds)
    }

    /// An LLM run and its speech, reported as Pipecat does.
    pub fn says(self, words: &str, milliseconds: u64) -> Self {
        self.announces(words, |act| act.sound(words, milliseconds))
    }

    /// The same reports, with silence for the speech.
    pub fn mouths(self, words: &str, milliseconds: u64) -> Self {
        self.announces(words, |act| act.silence(milliseconds))
    }

    /// An LLM run and the reports on its speech, around the sound that `speak` makes.
    pub fn announces(self, words: &str, speak: impl FnOnce(Self) -> Self) -> Self {
        speak(self.writes(words).signal(EventKind::BotStartedSpeaking))
            .report(Report::text(EventKind::TtsResponse, words))
            .signal(EventKind::BotStoppedSpeaking)
    }

    pub fn calls(self, name: &str, args: Value) -> Self {
        let (id, name, args) =
            (Some(name.into()), Some(name.into()), serde_json::from_value(args).unwrap());
        self.report(Report::ToolCalled(ToolCall { id, name, args }))
    }

    pub fn ends_call_to(self, name: &str, cancelled: bool) -> Self {
        self.report(Report::ToolEnded(ToolEnd {
            id: Some(name.into()),
            name: Some(name.into()),
            cancelled,
        }))
    }

    /// Has voxcheck stand still for this long, while the bot goes on with the steps that follow.
    pub fn pauses_caller(self, milliseconds: u64) -> Self {
        self.cue(Cue::Pause(ms(milliseconds)))
    }

    /// Has a frame of the microphone leave now, this late.
    pub fn delays_microphone(self, milliseconds: u64) -> Self {
        self.cue(Cue::LateFrame(ms(milliseconds)))
    }

    pub fn closes(self, closing: Closing) -> Self {
        self.cue(Cue::Close(closing))
    }
}

/// What no verdict may depend on.
#[derive(Debug, Clone, Copy)]
pub struct Conditions {
    /// The length of the bot's audio frames.
    pub frame: Duration,
    /// How many of them come together, as soon as the first is due.
    pub burst: usize,
    /// The most characters in one of its LLM's tokens.
    pub token: usize,
    /// How long a transcript takes.
    pub transcription: Duration,
}

impl Default for Conditions {
    fn default() -> Self {
        Self { frame: ms(40), burst: 1, token: usize::MAX, transcription: Duration::ZERO }
    }
}

enum Due {
    Cue(Cue),
    Frame(Pcm),
}

pub struct FakeCall {
    /// That of the caller's next send.
    pub(super) intent: crate::timeline::Intent,
    log: TimelineBuilder,
    tape: mpsc::Receiver<RecordedItem>,
    conditions: Conditions,
    now: Duration,
    /// By time, then by the order of planning.
    planned: BTreeMap<(Duration, usize), Due>,
    cues: usize,
    phrases: Vec<String>,
    /// The transcripts under way, each with when it is done.
    transcripts: VecDeque<(Duration, Happening)>,
    vocabulary: Vocabulary,
    pieces: usize,
    transcribes: bool,
}

impl FakeCall {
    /// A call whose bot is ready at time zero.
    pub fn new(conditions: Conditions) -> Self {
        let (tape, recorded) = mpsc::channel();
        let mut log = TimelineBuilder::new(Ear::new(None), Some(tape));
        log.report(Duration::ZERO, Report::Ready { hears: true, speaks: true });
        Self {
            intent: Default::default(),
            log,
            tape: recorded,
            conditions,
            now: Duration::ZERO,
            planned: BTreeMap::new(),
            cues: 0,
            phrases: Vec::new(),
            transcripts: VecDeque::new(),
            vocabulary: Vocabulary::default(),
            pieces: 0,
            transcribes: true,
        }
    }

    pub fn now(&self) -> Duration {
        self.now
    }

    pub fn timeline(&self) -> &Timeline {
        &self.log.timeline
    }

    pub fn note(&mut self, what: Happening) {
        self.log.note(self.now, what);
    }

    /// Has the bot perform `act` from now.
    pub fn perform(&mut self, act: &Act) {
        for (after, cue) in act.cues.clone() {
            let start = self.now + after;
            if let Cue::Report(Report::LlmText(text)) = &cue {
                for token in Vec::from_iter(text.chars()).chunks(self.conditions.token) {
                    let token = Report::LlmText(String::from_iter(token));
                    self.plan(start, Due::Cue(Cue::Report(token)));
                }
                continue;
            }
            let Cue::Audio(words, length) = cue else {
                self.plan(start, Due::Cue(cue));
                continue;
            };
            let level = words.map_or(0, |words| {
                self.phrases.push(words);
                FIRST_LEVEL + self.phrases.len() as i16 - 1
            });
            let (rate, Conditions { frame, burst, .. }) = (SampleRate::WIDEBAND, self.conditions);
            let samples = vec![level; rate.samples_in(length)];
            for (index, samples) in samples.chunks(rate.samples_in(frame)).enumerate() {
                let at = start + frame * (index - index % burst) as u32;
                self.plan(at, Due::Frame(Pcm { rate, samples: samples.to_vec() }));
            }
        }
    }

    /// Has the bot drop all that it had planned from `after` from now.
    pub fn break_off(&mut self, after: Duration) {
        self.planned.split_off(&(self.now + after, 0));
    }

    pub fn keep_silent(&mut self, turn: usize, due: Duration) {
        let (at, input, intent) = (self.now(), SentInput::Nothing, self.intent);
        self.note(Happening::Sent(Sent { turn, at, due, input, keyed: Duration::ZERO, intent }));
    }

    /// Sends the caller's turn now: spoken, or else typed.
    pub fn say(&mut self, turn: usize, due: Duration, text: &str, spoken: bool) {
        // On a real clock, no send shares its stamp with an event before it.
        if self.timeline().events().last().is_some_and(|event| event.at == self.now) {
            self.now += Duration::from_nanos(1);
        }
        let (start, end) = (self.now, self.now + ms(UTTERANCE_MS));
        let utterance =
            Utterance { text: text.into(), start, first_audible: start, last_audible: end, end };
        let input =
            if spoken { SentInput::Spoken(utterance) } else { SentInput::Typed(text.into()) };
        self.note(Happening::Sent(Sent {
            turn,
            at: start,
            due,
            input,
            keyed: Duration::ZERO,
            intent: self.intent,
        }));
    }

    /// Lets time pass until something happens or `until` has come.
    pub fn wait(&mut self, until: Option<Duration>) {
        let planned = self.planned.keys().next().map(|key| key.0);
        let transcript = self.transcripts.front().map(|next| next.0);
        let tick = self.now + if self.log.ear.is_busy() { ms(20) } else { ms(250) };
        self.now = [until, planned, transcript]
            .into_iter()
            .flatten()
            .fold(tick, Duration::min)
            .max(self.now);
        while let Some(next) = self.planned.first_entry().filter(|next| next.key().0 <= self.now) {
            match next.remove() {
                Due::Frame(pcm) => self.log.audio(self.now, pcm),
                Due::Cue(Cue::Report(report)) => self.log.report(self.now, report),
                Due::Cue(Cue::Close(closing)) => self.log.close(self.now, closing),
                Due::Cue(Cue::Pause(length)) => {
                    self.now += length;
                    self.log.note(self.now, Happening::Paused { length });
                }
                Due::Cue(Cue::LateFrame(late)) => {
                    self.log.note(self.now, Happening::MicFrame { late })
                }
                Due::Cue(Cue::Audio(..)) => unreachable!("audio is planned as frames"),
            }
        }
        self.log.listen(self.now);
        self.transcribe(self.now);
    }

    pub fn wait_until(&mut self, time: Duration) {
        while self.now < time {
            self.wait(Some(time));
        }
    }

    /// Ends the call, and gives its timeline as it reads back from a saved form.
    pub fn hang_up(mut self) -> Timeline {
        self.now = self.log.hang_up(self.now);
        self.transcribe(Duration::MAX);
        let mut timeline = Timeline::default();
        let mut latest = Duration::ZERO;
        for item in self.tape.try_iter() {
            let RecordedItem::Entry(entry) = item else { continue };
            assert!(entry.at >= latest, "{entry:?} is out of order");
            latest = entry.at;
            timeline.push(
                serde_json::from_str::<Entry>(&serde_json::to_string(&entry).unwrap()).unwrap(),
            );
        }
        timeline
    }

    /// The same call with no transcriber.
    pub fn without_transcripts(self) -> Self {
        Self { transcribes: false, ..self }
    }

    /// The same call with a second look for what `scenario` names.
    pub fn listening_for(self, scenario: &Scenario) -> Self {
        Self { vocabulary: Vocabulary::of(scenario), ..self }
    }

    fn plan(&mut self, at: Duration, due: Due) {
        self.cues += 1;
        self.planned.insert((at, self.cues), due);
    }

    fn transcribe(&mut self, until: Duration) {
        for piece in self.log.take_pieces().into_iter().filter(|_| self.transcribes) {
            let mut levels: Vec<_> =
                piece.samples.iter().copied().filter(|&level| level >= FIRST_LEVEL).collect();
            levels.dedup();
            let words: Vec<_> = levels
                .iter()
                .map(|level| self.phrases[(level - FIRST_LEVEL) as usize].as_str())
                .collect();
            let free = self.transcripts.back().map_or(self.now, |last| last.0.max(self.now));
            let listener = FakeListener::of(&words.join(" "));
            let watchlist = self.vocabulary.in_piece(self.timeline(), self.pieces);
            let finds = watchlist.look(&listener, &piece, &listener.transcript).unwrap();
            let heard =
                Happening::Transcript { piece: self.pieces, text: listener.transcript, finds };
            self.transcripts.push_back((free + self.conditions.transcription, heard));
            self.pieces += 1;
        }
        while let Some((_, heard)) = self.transcripts.pop_front_if(|next| next.0 <= until) {
            self.note(heard);
        }
    }
}
