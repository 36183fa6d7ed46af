//! What the matcher may know at one moment, and what it waits for when that is not enough.

use std::collections::HashSet;
use std::time::Duration;

use super::expectations;
use crate::engine::{Question, Verdict};
use crate::scenario::{EventKind, Modality, Plot, Scenario};
use crate::timeline::{Activity, Closing, Sent, Timeline, Words};

/// How long the caller waits for a bot that says it is busy, and for one that can be heard to be.
const PATIENCE: Duration = Duration::from_secs(30);
const PATIENCE_WHILE_AUDIBLE: Duration = Duration::from_secs(120);

/// What stands between the matcher and a decision.
#[derive(Debug, PartialEq)]
pub(super) enum Wait {
    /// This time, unless the bot does something first.
    Until(Duration),
    Transcript,
    Verdict(Box<Question>),
}

/// A result, or what it waits for.
pub(super) type Pending<T> = Result<T, Wait>;

/// The settings that verdicts depend on. They are saved with a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rules {
    /// The deadline of an expectation that names none.
    pub default_timeout: Duration,
    /// How long the bot must be quiet for its reply to be over.
    pub settle: Duration,
    /// Whether the bot speaks its replies.
    pub bot_audio: bool,
    /// Speech is transcribed only for a scenario that checks it.
    pub words: Words,
}

impl Rules {
    pub fn new(scenario: &Scenario, default_timeout: Duration, settle: Duration) -> Self {
        let bot_audio = scenario.judge.modality == Modality::Audio;
        let listens = match &scenario.plot {
            Plot::Script(script) => {
                expectations(script).any(|one| one.event == EventKind::Response)
            }
            Plot::Simulation(_) => true,
        };
        let words = if bot_audio && listens { Words::Heard } else { Words::Written };
        Self { default_timeout, settle, bot_audio, words }
    }

    /// Whether `kind` is met by the bot's speech, as heard.
    pub(super) fn is_heard(&self, kind: EventKind) -> bool {
        kind == EventKind::Response && self.bot_audio
    }

    /// The event that stands for `kind`: a reply that is not spoken is the LLM's text.
    pub(super) fn resolve(&self, kind: EventKind) -> EventKind {
        if kind == EventKind::Response && !self.bot_audio { EventKind::LlmResponse } else { kind }
    }
}

/// A timeline as far as `now`. A saved one holds later entries too, which no decision may rest on.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) timeline: &'a Timeline,
    pub(super) rules: &'a Rules,
    pub(super) now: Duration,
    /// Whether the recorded caller went on or hung up at `now`, so that waiting is in vain.
    pub(super) is_cut: bool,
}

impl<'a> Scope<'a> {
    pub(super) fn cut_at(self, cut: Option<Duration>) -> Self {
        match cut {
            Some(cut) if cut <= self.now => Self { now: cut, is_cut: true, ..self },
            _ => self,
        }
    }

    pub(super) fn reach(&self, time: Duration) -> Pending<Duration> {
        if self.now >= time { Ok(time) } else { Err(Wait::Until(time)) }
    }

    pub(super) fn verdict(&self, question: &Question) -> Pending<&'a Verdict> {
        let given = self.timeline.verdicts.iter().rfind(|judged| judged.question == *question);
        given.map(|judged| &judged.verdict).ok_or_else(|| Wait::Verdict(Box::new(question.clone())))
    }

    /// How the bot's side closed, if it had by `time`.
    pub(super) fn closed_by(&self, time: Duration) -> Option<(Duration, &'a Closing)> {
        let (at, closing) = self.timeline.closed.as_ref()?;
        (*at <= time.min(self.now)).then_some((*at, closing))
    }

    /// The first moment at which the bot has done no more than `most` for `hold`, counted from
    /// `from`; or at which it is gone, or the caller's patience is.
    pub(super) fn calm(&self, most: Activity, from: Duration, hold: Duration) -> Pending<Duration> {
        let audible = self.timeline.speech.open_at(from + PATIENCE).is_some();
        let patience = if audible { PATIENCE_WHILE_AUDIBLE } else { PATIENCE };
        let calm = self.timeline.activity.calm(most, from, hold);
        let gone = self.timeline.bot_gone().map(|gone| gone.max(from));
        self.reach(calm.into_iter().chain(gone).fold(from + patience + hold, Duration::min))
    }

    /// When the stretch that is open at `time` closes; `time` itself if there is none.
    pub(super) fn end_of_speech_at(&self, time: Duration) -> Pending<Duration> {
        self.reach(time)?;
        let latest = time + PATIENCE_WHILE_AUDIBLE;
        let open = self.timeline.speech.open_at(time);
        self.reach(open.map_or(time, |stretch| stretch.closed.unwrap_or(latest).min(latest)))
    }
}

/// The part of the timeline that belongs to one turn.
#[derive(Debug, Clone)]
pub(super) struct Window {
    /// Where its deadlines count from.
    pub(super) anchor: Duration,
    /// Where its events begin.
    pub(super) start: Cursor,
    /// Its input, if it had any.
    pub(super) sent: Option<Sent>,
}

impl Window {
    /// `time`, or the end of the caller's speech if that is later.
    pub(super) fn after_caller(&self, time: Duration) -> Duration {
        self.sent.as_ref().map_or(time, |sent| sent.end().max(time))
    }
}

/// A place on the timeline.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Cursor {
    pub(super) at: Duration,
    /// The first event after it, which `at` cannot tell where several arrived together.
    pub(super) event: usize,
}

impl Cursor {
    pub(super) fn at(timeline: &Timeline, at: Duration) -> Self {
        Self { at, event: timeline.event_index(at) }
    }

    pub(super) fn later_of(self, other: Self) -> Self {
        Self { at: self.at.max(other.at), event: self.event.max(other.event) }
    }
}

/// An event or a stretch of speech, by its place in the timeline. Each meets one expectation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Event(usize),
    Stretch(usize),
}

pub(super) type Claimed = HashSet<Item>;
