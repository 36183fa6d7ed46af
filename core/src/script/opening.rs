//! Between two turns: closes the one before, and sends or begins the next.

use std::time::Duration;

use super::afterword::Sequel;
use super::cue::{self, Previous};
use super::scope::{Cursor, Pending, Scope, Wait, Window};
use super::{Phase, Player, undecidable};
use crate::outcome::{Failure, FailureKind};
use crate::scenario::{Input, Turn};
use crate::timeline::Sent;

/// No turn begins later in a call. Each has its own deadlines, so every call ends.
const LONGEST_CALL: Duration = Duration::from_secs(24 * 60 * 60);

/// When a turn is due, or why it never will be.
type Due = Result<Duration, Failure>;

impl Player<'_> {
    /// `Some` asks for this turn's send, due at that time.
    pub(super) fn open(&mut self, scope: Scope<'_>) -> Pending<Option<Duration>> {
        if self.turn == 0 {
            let ready = scope.timeline.ready.unwrap_or_default();
            self.previous = Previous { last_match: ready, decided: ready, finished: ready };
        }
        let Some(turn) = self.script.turns.get(self.turn) else {
            self.close_previous(scope, None)?;
            return self.finish(scope).map(|()| None);
        };
        if self.previous.finished > LONGEST_CALL {
            self.close_previous(scope, None)?;
            let reason = "the call has passed its limit of 24 hours";
            self.abort(scope.timeline, Failure::new(FailureKind::Error, "send", reason));
            return Ok(None);
        }
        let sent = scope.timeline.sent(self.turn).filter(|sent| sent.at <= scope.now);
        let is_unsent = sent.is_none() && (turn.input.is_some() || turn.image.is_some());
        let timed = turn.send_after.as_ref().map(|it| cue::when_timed(&scope, it, &self.previous));
        let timed_due = if let Some(Ok(Ok(due))) = timed { Some(due) } else { None };

        if let Err(wait) = self.close_previous(scope, timed_due) {
            // A timed send does not wait for the rest of the reply, nor for its transcript.
            return match (wait, timed) {
                _ if is_unsent && timed_due.is_some() => Ok(timed_due),
                (Wait::Until(time), Some(Err(Wait::Until(due)))) => Err(Wait::Until(time.min(due))),
                (_, Some(Err(until_due @ Wait::Until(_)))) => Err(until_due),
                (wait, _) => Err(wait),
            };
        }
        if self.must_stop() {
            self.phase = Phase::Done;
            return Ok(None);
        }
        if sent.is_some_and(|sent| self.take_up(turn, sent, &scope)) {
            return Ok(None);
        }
        let (due, start) = self.when_due(turn, timed.transpose()?, &scope)?;
        match due {
            Ok(due) if is_unsent => return Ok(Some(due)),
            Ok(anchor) => self.begin(turn, Window { anchor, start, sent: None }),
            Err(failure) => {
                self.score.fail(self.turn, failure, scope.timeline, self.previous.finished);
                self.turn += 1;
            }
        }
        Ok(None)
    }

    /// Decides the checks on the whole of the last reply. `timed_due` is when this turn cuts in.
    fn close_previous(&mut self, scope: Scope<'_>, timed_due: Option<Duration>) -> Pending<()> {
        let Some(afterword) = &self.afterword else { return Ok(()) };
        // A saved call may hold turns that an edited script has dropped.
        let next = scope.timeline.sent_after(afterword.turn_index);
        let recorded = next.map(|sent| sent.at).filter(|&at| at <= scope.now);
        let sequel = match self.script.turns.get(self.turn) {
            Some(Turn { input: Some(_), .. }) => Sequel::Send(timed_due.or(recorded)),
            None if recorded.is_some() => Sequel::Send(recorded),
            _ => Sequel::Listening,
        };
        let (over, failures) = afterword.poll(scope, sequel)?;
        for failure in failures {
            self.score.fail(afterword.turn_index, failure, scope.timeline, over);
        }
        self.previous.finished = self.previous.finished.max(over);
        self.afterword = None;
        Ok(())
    }

    /// The caller finishes its own words, and hears out those that it has matched.
    fn finish(&mut self, scope: Scope<'_>) -> Pending<()> {
        if !self.must_stop() && !scope.is_cut {
            scope.reach(self.previous.finished)?;
        }
        self.phase = Phase::Done;
        Ok(())
    }

    /// Goes on from this turn's send, unless that held only an image.
    fn take_up(&mut self, turn: &Turn, sent: &Sent, scope: &Scope<'_>) -> bool {
        if sent.text() != turn.input.as_ref().map(Input::text).as_deref() {
            let saved = sent.text().unwrap_or_default();
            let reason = format!("in the saved call this turn sent {saved:?}");
            self.abort(scope.timeline, undecidable(&reason));
            return true;
        }
        if turn.input.is_some() {
            let start = Cursor::at(scope.timeline, sent.start());
            self.begin(turn, Window { anchor: sent.start(), start, sent: Some(sent.clone()) });
        }
        turn.input.is_some()
    }

    /// Also tells where the turn's events begin, if it only listens.
    fn when_due(
        &self,
        turn: &Turn,
        timed: Option<Due>,
        scope: &Scope<'_>,
    ) -> Pending<(Due, Cursor)> {
        let decided = self.previous.decided;
        let due = match (timed, &turn.input) {
            (Some(due), _) => due,
            (None, Some(_)) => Ok(cue::when_quiet(scope, &self.previous)?),
            // What the bot is still saying belongs to the turn before. The first keeps the greeting.
            (None, None) if self.turn == 0 => Ok(decided),
            (None, None) => {
                let end = scope.end_of_speech_at(decided)?;
                let start =
                    if end > decided { Cursor::at(scope.timeline, end) } else { self.cursor };
                return Ok((Ok(end), start));
            }
        };
        let due = due.and_then(|due| match scope.closed_by(due).filter(|_| turn.input.is_some()) {
            Some((_, closing)) => {
                let reason = format!("{closing} before this turn was sent");
                Err(Failure::new(FailureKind::of_closing(closing), "send", reason))
            }
            None => Ok(due),
        });
        Ok((due, self.cursor))
    }
}
