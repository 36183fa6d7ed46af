//! All that the bot said and did in one turn: from its input to the next, or to the hang-up.

use std::time::Duration;

use super::window::{Cursor, Output, Window};
use crate::assess::scope::{Pending, Scope};
use crate::scenario::EventKind;
use crate::timeline::{Event, LlmRun, Piece, Sent, Stretch};

/// The bot's output that a prohibition covers.
///
/// What the bot began before an input belongs to the turn before, even where it runs on past it.
#[derive(Clone, Copy)]
pub(super) struct TurnOutput<'a> {
    pub(super) scope: Scope<'a>,
    window: &'a Window,
    /// Where the prohibition begins: the turn's start, unless it says otherwise.
    pub(super) from: Cursor,
    /// The output that met the expectation itself, which is covered wherever it lies.
    matched: &'a [Output],
    /// The caller's next input, if there was one.
    pub(super) next: Option<&'a Sent>,
    /// Where the prohibition ends, if that is sooner.
    until: Duration,
}

impl<'a> TurnOutput<'a> {
    pub(super) fn new(
        scope: Scope<'a>,
        turn: usize,
        window: &'a Window,
        from: Cursor,
        matched: &'a [Output],
    ) -> Self {
        Self {
            scope,
            window,
            from,
            matched,
            next: scope.timeline.input_after(turn),
            until: Duration::MAX,
        }
    }

    /// The same output, less what the bot began from `until` on.
    pub(super) fn up_to(&self, until: Duration) -> Self {
        Self { until, ..*self }
    }

    /// The same output, less what came before `from`.
    pub(super) fn starting_at(&self, from: Cursor) -> Self {
        Self { from, ..*self }
    }

    pub(super) fn has_voice(&self) -> bool {
        self.pieces().any(|(stretch, _)| stretch.voice.is_some())
    }

    /// The text of every event of `kind`, or the transcript of every stretch of speech.
    pub(super) fn text(&self, kind: EventKind) -> Pending<String> {
        if self.scope.rules.is_heard(kind) {
            let words = self.pieces().map(|(stretch, piece)| self.scope.words_in(stretch, piece));
            return Ok(joined(words.collect::<Pending<Vec<_>>>()?.into_iter().flatten()));
        }
        Ok(match self.scope.rules.resolve(kind) {
            EventKind::LlmResponse => joined(self.runs().map(|run| run.text.as_str())),
            kind => joined(self.events(kind).map(|(_, event)| event.text.as_str())),
        })
    }

    /// The bot's own text of what it spoke: its synthesizer's, or else its LLM's.
    pub(super) fn own_text_of_speech(&self) -> String {
        let timeline = self.scope.timeline;
        let is_spoken_unreported = |run: &&LlmRun| {
            // The next run that has words has speech of its own.
            let later = timeline.llm_runs(run.began + Duration::from_nanos(1), self.end());
            let until = later
                .iter()
                .find(|run| !run.text.trim().is_empty())
                .map_or(self.end(), |it| it.began);
            let has = |kind| timeline.has_event(kind, run.began, until);
            let sounded =
                timeline.speech.voice_from(run.began).is_some_and(|voice| voice.onset < self.end());
            sounded && !has(EventKind::TtsResponse) && !self.was_interrupted(run, until)
        };
        // The text of speech comes after its sound, so text from before the first covered stretch
        // is of speech that `check_from: previous` leaves out.
        let mut stretches = self.pieces().map(|(stretch, _)| stretch);
        let first_covered =
            stretches.find(|stretch| stretch.onset > self.from.at).map(|stretch| stretch.arrived);
        let leaves_some_out = self.scope.rules.bot_audio && self.from != self.window.start;
        let since =
            if leaves_some_out { first_covered.unwrap_or(Duration::MAX) } else { Duration::ZERO };
        let reported = self.events(EventKind::TtsResponse).filter(|(_, event)| event.at >= since);
        let worded = self.runs().filter(|run| !run.text.trim().is_empty());
        let unreported = worded.filter(is_spoken_unreported).map(|run| run.text.as_str());
        joined(reported.map(|(_, event)| event.text.as_str()).chain(unreported))
    }

    /// Whether the run's speech may have been cut off, so that its text says more than was spoken.
    fn was_interrupted(&self, run: &LlmRun, until: Duration) -> bool {
        let timeline = self.scope.timeline;
        let is_talked_over = self
            .next
            .is_some_and(|next| until == next.start() && timeline.speech.open_at(until).is_some());
        is_talked_over
            || timeline.has_event(
                EventKind::BotInterrupted,
                run.began + Duration::from_nanos(1),
                until,
            )
    }

    /// Every event of `kind`, with its place.
    pub(super) fn events(
        &self,
        kind: EventKind,
    ) -> impl Iterator<Item = (usize, &'a Event)> + use<'a> {
        let (from, until) = match kind {
            EventKind::TtsResponse | EventKind::Expression => self.speech_span(),
            _ => (Duration::ZERO, self.end()),
        };
        let timeline = self.scope.timeline;
        timeline.placed_events(
            kind,
            self.from.event.max(timeline.event_index(from))..timeline.event_index(until),
        )
    }

    fn end(&self) -> Duration {
        self.next.map_or(Duration::MAX, Sent::start).min(self.until)
    }

    /// From where the reply before this turn's ends to where this turn's does.
    fn speech_span(&self) -> (Duration, Duration) {
        let timeline = self.scope.timeline;
        let from = self
            .window
            .sent
            .as_ref()
            .map_or(self.window.start.at, |sent| timeline.old_reply_ends(sent));
        (
            from,
            self.next.map_or(Duration::MAX, |next| timeline.old_reply_ends(next)).min(self.until),
        )
    }

    /// The LLM's runs, finished or not.
    fn runs(&self) -> impl Iterator<Item = &'a LlmRun> + use<'a> {
        let timeline = self.scope.timeline;
        // A turn that only listens takes up a run that the turn before left open.
        let input = timeline.sent_by(self.window.start.at).map_or(Duration::ZERO, Sent::start);
        let first = self.from.event;
        timeline
            .llm_runs(input, self.end())
            .iter()
            .filter(move |run| run.response.is_none_or(|place| place >= first))
    }

    pub(super) fn pieces(&self) -> impl Iterator<Item = (&'a Stretch, &'a Piece)> {
        let speech = &self.scope.timeline.speech;
        let (from, until) = self.speech_span();
        let stretches =
            speech.stretches.iter().enumerate().skip(speech.stretch_index(self.window.start.at));
        stretches
            .take_while(move |(_, stretch)| stretch.arrived < until && stretch.onset < self.until)
            .flat_map(move |(place, stretch)| {
                let is_matched = self.matched.contains(&Output::Stretch(place));
                let is_covered = move |piece: &&Piece| {
                    is_matched
                        || (piece.end > self.from.at
                            && (stretch.arrived >= from || self.runs_into_reply(piece, from)))
                };
                speech
                    .pieces_of(stretch)
                    .iter()
                    .filter(is_covered)
                    .map(move |piece| (stretch, piece))
            })
    }

    /// Whether a piece of speech that began before this turn may hold its reply too, as it does
    /// where a bot goes from one reply to the next with no break. `from` is where the old one ends.
    fn runs_into_reply(&self, piece: &Piece, from: Duration) -> bool {
        let Some(sent) = &self.window.sent else { return true };
        // Where the bot does not say when its reply begins, a piece that it had begun is the old one's.
        let sounds = if from > sent.start() { piece.end } else { piece.onset };
        sounds > from.max(sent.end())
    }
}

fn joined<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(texts.map(str::trim).filter(|text| !text.is_empty())).join(" ")
}
