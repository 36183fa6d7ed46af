//! Writes a call's timeline: what crossed the socket, and what the ear made of it.

use std::mem;
use std::sync::mpsc;
use std::time::Duration;

use super::ear::{Ear, Heard};
use crate::audio::{Pcm, Side};
use crate::timeline::{Closing, Entry, EventKind, Happening, Report, Timeline};

/// A bot that paces its audio is a few frames ahead of the speaker.
const NOTICEABLE_LOSS: Duration = Duration::from_millis(200);

/// What a call hands to its recording.
pub enum RecordedItem {
    Entry(Entry),
    Audio(Side, Duration, Pcm),
}

/// Its methods take times that never go back.
#[derive(Default)]
pub struct TimelineBuilder {
    pub timeline: Timeline,
    pub ear: Ear,
    tape: Option<mpsc::Sender<RecordedItem>>,
    /// The audio of the pieces that have not been taken for transcription.
    pieces: Vec<Pcm>,
}

impl TimelineBuilder {
    pub fn new(ear: Ear, tape: Option<mpsc::Sender<RecordedItem>>) -> Self {
        Self { ear, tape, ..Self::default() }
    }

    pub fn note(&mut self, at: Duration, what: Happening) {
        self.listen(at);
        self.write(at, what);
    }

    pub fn mic_frame(&mut self, at: Duration, late: Duration, captured: Duration, pcm: Pcm) {
        self.note(at, Happening::MicFrame { late });
        self.record(|| RecordedItem::Audio(Side::Caller, captured, pcm));
    }

    pub fn audio(&mut self, at: Duration, pcm: Pcm) {
        self.note(at, Happening::BotAudio { samples: pcm.samples.len(), rate: pcm.rate });
        self.ear.audio(at, pcm);
    }

    pub fn report(&mut self, at: Duration, report: Report) {
        let kind = if let Report::Event { kind, .. } = report { Some(kind) } else { None };
        self.note(at, Happening::Bot(report));
        match kind {
            Some(EventKind::BotStartedSpeaking) => self.ear.bot_started(at),
            Some(EventKind::BotStoppedSpeaking) => self.ear.bot_stopped(at),
            Some(EventKind::BotInterrupted) => self.ear.interrupt(at),
            _ => {}
        }
    }

    /// Notes that the bot was interrupted, on a wire where what it has sent plays all the same.
    pub fn interruption_alone(&mut self, at: Duration, report: Report) {
        self.note(at, Happening::Bot(report));
        self.ear.bot_stopped(at);
    }

    /// Drops the audio that has yet to play.
    pub fn clear(&mut self, at: Duration) {
        self.listen(at);
        self.ear.interrupt(at);
    }

    /// What the bot sent before it went still plays, unless that is what was wrong.
    pub fn close(&mut self, at: Duration, closing: Closing) {
        let misbehaved = matches!(closing, Closing::Misbehaved(_));
        self.note(at, Happening::Closed(closing));
        if misbehaved { self.ear.interrupt(at) } else { self.ear.bot_stopped(at) }
    }

    /// Drops what the bot has sent and the caller has not heard, and notes it if that was speech.
    pub fn lose_unplayed(&mut self, at: Duration) {
        let lost = self.ear.sound_ahead(at);
        if lost > NOTICEABLE_LOSS {
            let text = format!(
                "it closed the socket with {:.1} s of its sound still to play, which no caller hears",
                lost.as_secs_f64()
            );
            self.report(at, Report::Error { text, fatal: false });
        }
        self.clear(at);
    }

    /// Returns the time of the last entry.
    pub fn hang_up(&mut self, at: Duration) -> Duration {
        self.note(at, Happening::HungUp);
        // Just after the hang-up, so that speech which it cut short never counts as finished.
        let after = at + Duration::from_nanos(1);
        self.ear.cut(after);
        self.listen(after);
        after
    }

    /// Brings the timeline up to `now`.
    pub fn listen(&mut self, now: Duration) {
        for heard in self.ear.listen(now) {
            match heard {
                Heard::Sound(at, sound) => self.write(at, Happening::Sound(sound)),
                Heard::Played(at, pcm) => self.record(|| RecordedItem::Audio(Side::Bot, at, pcm)),
                Heard::PieceAudio(pcm) => self.pieces.push(pcm),
            }
        }
    }

    pub fn take_pieces(&mut self) -> Vec<Pcm> {
        mem::take(&mut self.pieces)
    }

    fn write(&mut self, at: Duration, what: Happening) {
        let entry = Entry { at, what };
        self.record(|| RecordedItem::Entry(entry.clone()));
        self.timeline.push(entry);
    }

    fn record(&self, item: impl FnOnce() -> RecordedItem) {
        if let Some(tape) = &self.tape {
            // A recording that has failed says so when it is finished.
            let _ = tape.send(item());
        }
    }
}
