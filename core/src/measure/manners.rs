//! How a bot took a caller who did not wait its turn, and how long both were silent.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::turn::TurnMeasures;
use crate::scenario::{EventKind, Intent, Measure};
use crate::timeline::{LAST_WORD_WAIT, Sent, Stretch, Timeline};

/// A bot that yields has fallen silent this long after the caller began.
pub(crate) const TIME_TO_YIELD: Duration = Duration::from_millis(1_500);
/// A bot that talks on is still heard this long after a backchannel.
pub(crate) const TIME_TO_TALK_ON: Duration = Duration::from_secs(1);

/// How often a thing happened, of the times that it could have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    /// The times that it did.
    pub times: usize,
    /// The times that it could have.
    pub of: usize,
}

impl Count {
    /// `None` if it never could have.
    pub fn rate(self) -> Option<f64> {
        (self.of > 0).then(|| self.times as f64 / self.of as f64)
    }

    fn add(&mut self, happened: Option<bool>) {
        self.of += usize::from(happened.is_some());
        self.times += usize::from(happened == Some(true));
    }
}

/// What the bot did when the caller talked over it, or paused.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manners {
    /// It stopped for an interruption.
    pub yielded: Count,
    /// It went on through a backchannel.
    pub talked_on: Count,
    /// It began to speak before a hesitating caller had finished.
    pub cut_in: Count,
}

impl Manners {
    pub(crate) fn of(timeline: &Timeline) -> Self {
        let mut manners = Self::default();
        for sent in &timeline.sends {
            let count = match sent.intent {
                Intent::Interruption => &mut manners.yielded,
                Intent::Backchannel => &mut manners.talked_on,
                _ => &mut manners.cut_in,
            };
            count.add(Self::at(timeline, sent));
        }
        manners
    }

    /// Whether the bot did at `sent` what is counted for its intent, if that was put to the test.
    pub(crate) fn at(timeline: &Timeline, sent: &Sent) -> Option<bool> {
        let measures = TurnMeasures::new(timeline, sent, timeline.turn_end(sent.turn));
        let stopped_by = |time| stopped_by(timeline, sent, measures.talked_over()?, time);
        let speech = sent.utterance()?;
        match sent.intent {
            Intent::Interruption => stopped_by(speech.first_audible + TIME_TO_YIELD),
            Intent::Backchannel => stopped_by(speech.last_audible + TIME_TO_TALK_ON).map(|it| !it),
            Intent::Hesitation => measures.get(Measure::TalkOver).ok().map(|it| !it.is_zero()),
            _ => None,
        }
    }
}

/// Whether the bot had broken `stretch` off by `time`. One that ended of itself so soon, or with
/// the call, shows neither.
fn stopped_by(timeline: &Timeline, sent: &Sent, stretch: &Stretch, time: Duration) -> Option<bool> {
    if stretch.end > time {
        return Some(false);
    }
    let closed = stretch.closed.filter(|&at| timeline.hung_up.is_none_or(|end| at <= end))?;
    let last_words = timeline.speech.pieces_of(stretch).last().and_then(|piece| piece.words());
    let ends_sentence = |words: &str| words.ends_with(['.', '?', '!']) && !words.ends_with("...");
    let is_cut = timeline.has_event(EventKind::BotInterrupted, sent.start(), closed)
        || (timeline.is_sound_only && !last_words.is_some_and(ends_sentence));
    is_cut.then_some(true)
}

/// The longest that neither side spoke, between the call's first words and its last. The time that
/// a simulated caller took to think is left out. A recording's caller may also have waited in vain
/// at the end, where a live call has a backstop.
pub fn longest_silence(timeline: &Timeline, is_recording: bool) -> Option<Duration> {
    let callers = timeline.sends.iter().filter_map(|sent| {
        let speech = sent.utterance()?;
        Some((speech.first_audible, speech.last_audible, sent.wait()))
    });
    let bots = timeline.speech.pieces.iter().map(|piece| (piece.onset, piece.end, Duration::ZERO));
    let mut sounds = Vec::from_iter(callers.chain(bots));
    let heard_until = timeline.speech.pieces.last().map(|piece| piece.end);
    let is_owed = timeline.sends.last().is_some_and(|sent| Some(sent.end()) > heard_until);
    let left = timeline
        .hung_up
        .filter(|_| is_recording && is_owed)
        .map(|at| at.saturating_sub(LAST_WORD_WAIT));
    sounds.extend(left.map(|at| (at, at, Duration::ZERO)));
    sounds.sort();
    let mut reached = sounds.first()?.0;
    let gaps = sounds.into_iter().map(|(onset, end, thought)| {
        let gap = onset.saturating_sub(reached + thought);
        reached = reached.max(end);
        gap
    });
    gaps.max()
}
