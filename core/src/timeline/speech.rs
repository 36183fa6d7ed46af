//! The bot's speech as the ear cut it: stretches, each of one or more pieces.

use std::ops::Range;
use std::time::Duration;

use super::{Event, Sound};
use crate::engine::{Find, with_sure_finds};

/// A piece is closed at most this long after its last audible sample.
pub const LONGEST_PAUSE_IN_PIECE: Duration = Duration::from_millis(500);
/// Where the bot says nothing of its speaking, a stretch ends after this much silence.
pub const LONGEST_PAUSE_IN_STRETCH: Duration = Duration::from_secs(1);

/// Speech from when the bot starts talking until it stops.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stretch {
    /// When the audio that it came in began to play, audible or not.
    pub first_sample: Duration,
    /// When the frame with its onset arrived.
    pub arrived: Duration,
    /// Its first audible sample.
    pub onset: Duration,
    /// Its voice, unless it is some other sound, or that is not known yet.
    pub voice: Option<Voice>,
    /// The last audible sample of its closed pieces.
    pub end: Duration,
    /// When it was known to be over.
    pub closed: Option<Duration>,
    /// How long the speaker ran dry inside it.
    pub stalled: Duration,
    pub pieces: Range<usize>,
}

/// Where the voice in a stretch begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Voice {
    /// Its first audible sample.
    pub onset: Duration,
    /// When it was known to be a voice.
    pub known: Duration,
}

impl Stretch {
    pub fn is_open_at(&self, time: Duration) -> bool {
        self.onset <= time && self.closed.is_none_or(|closed| closed > time)
    }
}

/// Speech between two pauses: what is transcribed at once.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Piece {
    pub onset: Duration,
    /// Its last audible sample.
    pub end: Duration,
    /// When the pause after it had grown long enough.
    pub closed: Duration,
    /// Its free transcript, once that is in; empty if it held no words.
    pub text: Option<String>,
    pub finds: Vec<Find>,
    /// Its transcript, with the finds that are sure.
    words: String,
}

#[derive(Debug, Default)]
pub struct Speech {
    pub stretches: Vec<Stretch>,
    pub pieces: Vec<Piece>,
}

impl Speech {
    pub(super) fn note(&mut self, at: Duration, sound: Sound) {
        let next_piece = self.pieces.len();
        match (sound, self.stretches.last_mut()) {
            (Sound::Began { first_sample, arrived }, _) => self.stretches.push(Stretch {
                first_sample,
                arrived,
                onset: at,
                voice: None,
                end: at,
                closed: None,
                stalled: Duration::ZERO,
                pieces: next_piece..next_piece,
            }),
            (Sound::Voice { onset }, Some(stretch)) => {
                stretch.voice = Some(Voice { onset, known: at });
                stretch.first_sample = stretch.first_sample.min(onset);
            }
            (Sound::Piece { onset, end }, Some(stretch)) => {
                stretch.end = end;
                stretch.pieces.end = next_piece + 1;
                self.pieces.push(Piece { onset, end, closed: at, ..Piece::default() });
            }
            (Sound::Ended { stalled }, Some(stretch)) => {
                stretch.closed = Some(at);
                stretch.stalled = stalled;
            }
            _ => {}
        }
    }

    pub(super) fn transcribed(&mut self, piece: usize, text: String, finds: Vec<Find>) {
        if let Some(piece) = self.pieces.get_mut(piece) {
            piece.words = with_sure_finds(&text, &finds);
            (piece.text, piece.finds) = (Some(text), finds);
        }
    }

    pub fn pieces_of(&self, stretch: &Stretch) -> &[Piece] {
        &self.pieces[stretch.pieces.clone()]
    }

    /// The place of the first stretch that was not over before `time`.
    pub fn stretch_index(&self, time: Duration) -> usize {
        self.stretches.partition_point(|stretch| stretch.closed.is_some_and(|closed| closed < time))
    }

    /// The stretches that were not over before `time`.
    pub fn stretches_from(&self, time: Duration) -> &[Stretch] {
        &self.stretches[self.stretch_index(time)..]
    }

    /// The voice of the first stretch that has one, of those that were not over before `time`.
    pub fn voice_from(&self, time: Duration) -> Option<Voice> {
        self.stretches_from(time).iter().find_map(|stretch| stretch.voice)
    }

    pub fn open_at(&self, time: Duration) -> Option<&Stretch> {
        self.stretches_from(time).iter().take(2).find(|stretch| stretch.is_open_at(time))
    }

    /// Each stretch that held words, as a `response` event.
    pub fn responses(&self) -> impl Iterator<Item = Event> {
        self.stretches.iter().filter_map(|stretch| {
            let words = self.pieces_of(stretch).iter().filter_map(Piece::words);
            let text = words.collect::<Vec<_>>().join(" ");
            (!text.is_empty()).then(|| Event::spoken(stretch.onset, stretch.end, text))
        })
    }
}

impl Piece {
    /// What was said in it, if its transcript is in and holds any words.
    pub fn words(&self) -> Option<&str> {
        Some(self.words.trim()).filter(|text| !text.is_empty())
    }
}
