//! Whether the bot talked on through a backchannel, told from its sound and not from its word.

use std::time::Duration;

use super::check::Search;
use crate::assess::scope::{Pending, Scope};
use crate::measure::millis;
use crate::outcome::{Failure, FailureKind};
use crate::scenario::EventKind;
use crate::timeline::{LONGEST_PAUSE_IN_STRETCH, Sent};

/// A bot that yields has done so by this long after the caller's last sound.
const TIME_TO_YIELD: Duration = Duration::from_secs(1);
/// A pause this long, in which the bot began a new LLM run, parts the old reply from a new one.
const PAUSE_BEFORE_NEW_REPLY: Duration = Duration::from_millis(400);

/// The failure of a bot whose speech broke off at the backchannel `sent`.
pub(super) fn fell_silent(
    scope: &Scope<'_>,
    sent: &Sent,
    search: &Search<'_>,
) -> Pending<Option<Failure>> {
    let Some(speech) = sent.utterance().filter(|_| scope.rules.bot_audio) else { return Ok(None) };
    let (heard, must_reach) =
        (&scope.timeline.speech, search.deadline.min(speech.last_audible + TIME_TO_YIELD));
    let mut reached = speech.first_audible;
    let pieces = &heard.pieces[heard.pieces.partition_point(|piece| piece.end < reached)..];
    for piece in pieces {
        let pause = piece.onset.saturating_sub(reached);
        let is_new_reply = pause >= PAUSE_BEFORE_NEW_REPLY
            && scope.timeline.has_event(EventKind::LlmStarted, reached, piece.onset);
        if reached >= must_reach || pause >= LONGEST_PAUSE_IN_STRETCH || is_new_reply {
            break;
        }
        reached = piece.end;
    }
    if reached >= must_reach {
        return Ok(None);
    }
    // The piece that is still sounding is not on the timeline yet.
    scope.reach(must_reach + LONGEST_PAUSE_IN_STRETCH)?;
    if scope.timeline.hung_up.is_none() {
        scope.end_of_speech_at(must_reach)?;
    }
    let reason = format!(
        "the bot should have talked on, but fell silent {} ms after the caller's backchannel began",
        millis(reached - speech.first_audible)
    );
    let hint = "if its reply was simply over, ask for a longer one, or shorten delay_ms";
    Ok(Some(search.failure(FailureKind::UnexpectedEvent, reason).with_hint(hint)))
}
