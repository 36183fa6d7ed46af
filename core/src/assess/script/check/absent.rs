//! `absent: true`: the event must not come before the deadline.

use std::time::Duration;

use super::search::{Decision, Search};
use crate::assess::scope::Pending;
use crate::assess::script::reader::{Read, Reader, TurnView};
use crate::assess::script::window::Output;
use crate::outcome::{Failure, FailureKind};
use crate::timeline::Closing;

pub(in crate::assess::script) struct Absent {
    reader: Reader,
}

impl Absent {
    pub(super) fn new(search: &Search<'_>, view: &TurnView<'_>) -> Self {
        Self { reader: Reader::new(search.expectation.event, search.from, &view.scope) }
    }

    pub(super) fn poll(&mut self, search: &Search<'_>, view: TurnView<'_>) -> Pending<Decision> {
        let (event, within) = (search.expectation.event, search.within.as_millis());
        if search.deadline <= search.from.at {
            let reason = format!(
                "the {within} ms in which '{event}' must be absent were over before the expectation above was met"
            );
            let hint = "within_ms counts from the turn's send: make it longer";
            let failure = search.failure(FailureKind::NotExercised, reason).with_hint(hint);
            return Ok(Decision::at(search.from.at, &view, Err(failure)));
        }
        let arrived = match self.reader {
            Reader::Speech { .. } => spoken(search, &view)?,
            Reader::Events { .. } => match self.reader.next(view, search.deadline)? {
                Read::Segment(segment) => segment.event.map(|event| (event.at, event.summary())),
                _ => None,
            },
        };
        if let Some((at, heard)) = arrived {
            let reason =
                format!("expected no '{event}' within {within} ms, but one came: {heard:?}");
            let failure = Failure {
                heard: Some(heard),
                ..search.failure(FailureKind::UnexpectedEvent, reason)
            };
            return Ok(Decision::at(at, &view, Err(failure)));
        }
        Ok(match view.scope.closed_by(search.deadline) {
            Some((at, Closing::HungUp)) => {
                Decision::at(at, &view, Ok(format!("no '{event}' before the bot hung up")))
            }
            Some((at, closing)) => Decision::at(at, &view, Err(search.cut_short(closing))),
            None => {
                let hidden = search.hidden_by_pause(search.deadline, &view);
                let result = hidden.map_or(Ok(format!("no '{event}' for {within} ms")), Err);
                Decision {
                    known: search.deadline + view.scope.timeline.longest_lag(event),
                    ..Decision::at(search.deadline, &view, result)
                }
            }
        })
    }
}

/// The first words of a stretch that begins in the span. Speech goes by its onset here, and the
/// rest of a stretch that is under way is nothing new.
fn spoken(search: &Search<'_>, view: &TurnView<'_>) -> Pending<Option<(Duration, String)>> {
    let (scope, speech) = (view.scope, &view.scope.timeline.speech);
    let span = search.from.at..=search.deadline.min(scope.now);
    for (place, stretch) in
        speech.stretches.iter().enumerate().skip(speech.stretch_index(search.from.at))
    {
        if !span.contains(&stretch.onset) || view.claimed.contains(&Output::Stretch(place)) {
            continue;
        }
        let over = scope.end_of_speech_at(stretch.onset);
        let known = *over.as_ref().unwrap_or(&scope.now);
        for piece in speech.pieces_of(stretch).iter().take_while(|piece| piece.closed <= known) {
            if let Some(words) = scope.words_in(stretch, piece)? {
                return Ok(Some((piece.closed, words.into())));
            }
        }
        over?;
    }
    scope.reach(scope.timeline.bot_gone().unwrap_or(Duration::MAX).min(search.deadline))?;
    Ok(None)
}
