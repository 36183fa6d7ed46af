//! `absent: true`: the event must not come before the deadline.

use std::time::Duration;

use super::{Decision, Search};
use crate::outcome::{Failure, FailureKind};
use crate::script::reader::{Read, Reader, Reading};
use crate::script::scope::{Item, Pending, Wait};
use crate::timeline::Closing;

pub(in crate::script) struct Absent {
    reader: Reader,
}

impl Absent {
    pub(super) fn new(search: &Search<'_>, reading: &Reading<'_>) -> Self {
        Self { reader: Reader::new(search.expectation.event, search.from, &reading.scope) }
    }

    pub(super) fn poll(&mut self, search: &Search<'_>, reading: Reading<'_>) -> Pending<Decision> {
        let (event, budget) = (search.expectation.event, search.budget.as_millis());
        if search.deadline <= search.from.at {
            let reason = format!(
                "the {budget} ms in which '{event}' must be absent were over before the expectation above was met"
            );
            let hint = Some("within_ms counts from the turn's send: make it longer".into());
            let failure = Failure { hint, ..search.failure(FailureKind::NotExercised, reason) };
            return Ok(Decision::at(search.from.at, &reading, Err(failure)));
        }
        let arrived = match self.reader {
            Reader::Speech { .. } => spoken(search, &reading)?,
            Reader::Events { .. } => match self.reader.next(reading, search.deadline)? {
                Read::Segment(segment) => segment.event.map(|event| (event.at, event.summary())),
                _ => None,
            },
        };
        if let Some((at, heard)) = arrived {
            let reason =
                format!("expected no '{event}' within {budget} ms, but one came: {heard:?}");
            let failure = Failure {
                heard: Some(heard),
                ..search.failure(FailureKind::UnexpectedEvent, reason)
            };
            return Ok(Decision::at(at, &reading, Err(failure)));
        }
        Ok(match reading.scope.closed_by(search.deadline) {
            Some((at, Closing::HungUp)) => {
                Decision::at(at, &reading, Ok(format!("no '{event}' before the bot hung up")))
            }
            Some((at, closing)) => Decision::at(at, &reading, Err(search.cut_short(closing))),
            None => Decision {
                known: search.deadline + reading.scope.timeline.longest_lag(event),
                ..Decision::at(
                    search.deadline,
                    &reading,
                    Ok(format!("no '{event}' for {budget} ms")),
                )
            },
        })
    }
}

/// The first words of a stretch that begins in the span. Speech goes by its onset here, and the
/// rest of a stretch that is under way is nothing new.
fn spoken(search: &Search<'_>, reading: &Reading<'_>) -> Pending<Option<(Duration, String)>> {
    let (scope, speech) = (reading.scope, &reading.scope.timeline.speech);
    let span = search.from.at..=search.deadline.min(scope.now);
    for (place, stretch) in
        speech.stretches.iter().enumerate().skip(speech.stretch_index(search.from.at))
    {
        if !span.contains(&stretch.onset) || reading.claimed.contains(&Item::Stretch(place)) {
            continue;
        }
        let over = scope.end_of_speech_at(stretch.onset);
        let known = *over.as_ref().unwrap_or(&scope.now);
        for piece in speech.pieces_of(stretch).iter().take_while(|piece| piece.closed <= known) {
            piece.text.as_ref().ok_or(Wait::Transcript)?;
            if let Some(words) = piece.words() {
                return Ok(Some((piece.closed, words.into())));
            }
        }
        over?;
    }
    scope.reach(scope.timeline.bot_gone().unwrap_or(Duration::MAX).min(search.deadline))?;
    Ok(None)
}
