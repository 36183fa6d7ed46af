//! Reads one kind of a turn's output in order: events, or the bot's speech.

use std::time::Duration;

use super::cancellations::Cancellations;
use super::window::{Claimed, Cursor, Output, Window};
use crate::assess::scope::{Pending, Scope, Wait};
use crate::scenario::EventKind;
use crate::timeline::{Activity, Closing, Event, LONGEST_PAUSE_IN_PIECE, Stretch};

/// The bot reports on its speech (`tts_response`, `bot_stopped_speaking`) after the last audible
/// sample. A `response` listed below such a report may still have that speech.
const SPEECH_LINGERS: Duration = Duration::from_secs(1);

/// An event, or a piece of speech with words in it.
pub(super) struct Segment<'a> {
    pub(super) output: Output,
    pub(super) text: &'a str,
    pub(super) event: Option<&'a Event>,
    /// Just past the segment: its arrival, or its last audible sample.
    pub(super) end: Cursor,
    /// When the segment was known to be complete.
    pub(super) known: Duration,
}

pub(super) enum Read<'a> {
    Segment(Segment<'a>),
    /// A stretch of speech was over at this time.
    StretchEnded(Duration),
    Lapsed(Lapse),
}

/// Nothing more can come in time.
pub(super) struct Lapse {
    pub(super) at: Duration,
    /// How the bot went, if that is why.
    pub(super) closing: Option<Closing>,
}

/// The call as one turn's checks see it.
#[derive(Clone, Copy)]
pub(super) struct TurnView<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) window: &'a Window,
    pub(super) claimed: &'a Claimed,
    pub(super) cancellations: &'a Cancellations<'a>,
}

pub(super) enum Reader {
    Events { kind: EventKind, next: usize },
    Speech { stretch: usize, piece: usize },
}

impl Reader {
    pub(super) fn new(kind: EventKind, from: Cursor, scope: &Scope<'_>) -> Self {
        if scope.rules.is_heard(kind) {
            let stretch =
                scope.timeline.speech.stretch_index(from.at.saturating_sub(SPEECH_LINGERS));
            return Self::Speech { stretch, piece: 0 };
        }
        // The bot may hang up or transfer the call while its last words are still playing.
        let is_unordered = matches!(kind, EventKind::BotEnded | EventKind::Transfer);
        let next = if is_unordered { 0 } else { from.event };
        Self::Events { kind: scope.rules.resolve(kind), next }
    }

    /// The next thing that is stamped by `deadline`.
    pub(super) fn next<'a>(&mut self, view: TurnView<'a>, deadline: Duration) -> Pending<Read<'a>> {
        match self {
            Self::Events { kind, next } => view.next_event(*kind, next, deadline),
            Self::Speech { stretch, piece } => view.next_piece(stretch, piece, deadline),
        }
    }

    /// The next thing that is stamped by `deadline`, and before the reply that was under way at
    /// `since` is over.
    pub(super) fn next_in_reply<'a>(
        &mut self,
        view: TurnView<'a>,
        since: Duration,
        deadline: Duration,
    ) -> Pending<Read<'a>> {
        let Scope { timeline, rules, .. } = view.scope;
        let over =
            timeline.reply_over(view.window.after_caller(since), Activity::Quiet, rules.settle);
        let read = self.next(view, deadline.min(over.unwrap_or(Duration::MAX)));
        view.unless_caller_went_on(read)
    }
}

impl<'a> TurnView<'a> {
    /// Ends a wait for more of a reply, if the caller went on or hung up after the whole of it.
    pub(super) fn unless_caller_went_on(&self, read: Pending<Read<'a>>) -> Pending<Read<'a>> {
        let Scope { timeline, now, is_cut, .. } = self.scope;
        match read {
            Err(Wait::Until(_)) if is_cut && timeline.reply.at(now) == Activity::Quiet => {
                Ok(Read::Lapsed(Lapse { at: now, closing: None }))
            }
            read => read,
        }
    }

    fn next_event(
        &self,
        kind: EventKind,
        next: &mut usize,
        deadline: Duration,
    ) -> Pending<Read<'a>> {
        let Scope { timeline, now, .. } = self.scope;
        let last_chance = deadline + timeline.longest_lag(kind);
        while let Some(event) =
            timeline.events().get(*next).filter(|event| event.at <= last_chance.min(now))
        {
            let output = Output::Event(*next);
            *next += 1;
            let fits = event.kind == kind && event.happened <= deadline;
            if fits && !self.claimed.contains(&output) && !self.is_left_over(event) {
                let end = Cursor { at: event.happened, event: *next };
                let segment =
                    Segment { output, text: &event.text, event: Some(event), end, known: event.at };
                return Ok(Read::Segment(segment));
            }
        }
        // What is told from the sound may still come while the speaker plays on.
        let closed = timeline.closed.as_ref().map(|closed| closed.0);
        self.lapse(last_chance, if last_chance > deadline { timeline.bot_gone() } else { closed })
    }

    /// Whether `event` is part of what the bot had begun before the turn's input.
    fn is_left_over(&self, event: &Event) -> bool {
        self.window.sent.as_ref().is_some_and(|sent| match event.kind {
            EventKind::TtsResponse | EventKind::Expression => {
                self.scope.timeline.old_reply_goes_on(sent, event.at)
            }
            _ => event.began < sent.start(),
        })
    }

    fn next_piece(
        &self,
        place: &mut usize,
        piece: &mut usize,
        deadline: Duration,
    ) -> Pending<Read<'a>> {
        let Scope { timeline, now, .. } = self.scope;
        // A piece that ends by the deadline has closed by then.
        let last_chance = deadline + LONGEST_PAUSE_IN_PIECE;
        let known = now.min(last_chance);
        while let Some(stretch) =
            timeline.speech.stretches.get(*place).filter(|one| one.onset <= deadline.min(now))
        {
            let output = Output::Stretch(*place);
            if *piece == 0 && (self.claimed.contains(&output) || !self.belongs_to_turn(stretch)?) {
                *place += 1;
                continue;
            }
            let Some(next) =
                timeline.speech.pieces_of(stretch).get(*piece).filter(|one| one.closed <= known)
            else {
                let Some(closed) = stretch.closed.filter(|&closed| closed <= known) else {
                    self.scope.reach(last_chance)?;
                    return self.lapse(deadline, None);
                };
                (*place, *piece) = (*place + 1, 0);
                return Ok(Read::StretchEnded(closed));
            };
            if next.end > deadline {
                return self.lapse(deadline, None);
            }
            let words = self.scope.words_in(stretch, next)?;
            *piece += 1;
            if let Some(text) = words {
                let end = Cursor::at(timeline, next.end);
                return Ok(Read::Segment(Segment {
                    output,
                    text,
                    event: None,
                    end,
                    known: next.closed,
                }));
            }
        }
        self.lapse(deadline, timeline.bot_gone())
    }

    fn belongs_to_turn(&self, stretch: &Stretch) -> Pending<bool> {
        let Some(sent) = &self.window.sent else {
            return Ok(stretch.onset >= self.window.start.at);
        };
        if stretch.arrived >= sent.start() {
            self.scope.reach(sent.end())?;
        }
        Ok(self.scope.timeline.is_reply(stretch, sent))
    }

    fn lapse(&self, deadline: Duration, gone: Option<Duration>) -> Pending<Read<'a>> {
        let gone = gone.filter(|&gone| gone <= deadline);
        let at = self.scope.reach(gone.unwrap_or(deadline))?;
        let closing = gone.and(self.scope.closed_by(at)).map(|(_, closing)| closing.clone());
        Ok(Read::Lapsed(Lapse { at, closing }))
    }
}
