//! When a timed turn is due, and why a turn could not be taken.

use std::time::Duration;

use super::window::Handover;
use crate::assess::scope::{Pending, Scope};
use crate::assess::speech_reports::LONGEST_LEAD;
use crate::outcome::{Failure, FailureKind};
use crate::scenario::{EventKind, SendAfter};

/// How long a send waits for the event that it is timed from.
const CUE_TIMEOUT: Duration = Duration::from_secs(30);
/// How far a bot's word that it has started speaking may be behind its voice.
const LONGEST_LAG: Duration = Duration::from_secs(1);
/// No turn begins later in a call. Each has its own deadlines, so every call ends.
const LONGEST_CALL: Duration = Duration::from_secs(24 * 60 * 60);

/// Why an input that is due at `due` cannot be sent, if it cannot.
pub fn obstacle(scope: &Scope<'_>, due: Duration) -> Option<Failure> {
    let closed = scope.closed_by(due).map(|(_, closing)| {
        let reason = format!("{closing} before this turn was sent");
        Failure::new(FailureKind::of_closing(closing), "send", reason)
    });
    closed.or_else(|| overtime(due))
}

/// The failure of a turn that would begin at `time`, if that is too late.
pub(super) fn overtime(time: Duration) -> Option<Failure> {
    let reason = "the call has passed its limit of 24 hours";
    (time > LONGEST_CALL).then(|| Failure::new(FailureKind::Error, "send", reason))
}

/// The moment that `send_after` names, once it has come, or why it never will.
pub fn when_timed(
    scope: &Scope<'_>,
    after: &SendAfter,
    previous: &Handover,
) -> Pending<Result<Duration, Failure>> {
    let due = |cue: Duration| scope.reach((cue + after.delay).max(previous.decided)).map(Ok);
    let Some(kind) = after.event else { return due(previous.last_match) };
    let give_up = previous.decided + CUE_TIMEOUT;
    scope.reach(previous.decided)?;
    let times = occurrences(scope, kind, give_up.min(scope.now));
    // The latest that the turn before saw, or else the first to come.
    if let Some(&(cue, known)) = times.iter().rfind(|it| it.1 <= previous.decided).or(times.first())
    {
        let (cue, known) = match kind {
            EventKind::BotStartedSpeaking if scope.rules.bot_audio => audible_onset(scope, known)?,
            _ => (cue, known),
        };
        return due(cue.max(known.saturating_sub(after.delay)));
    }
    let (failure, reason) = match scope.closed_by(give_up) {
        Some((_, closing)) => (
            FailureKind::of_closing(closing),
            format!("{closing} before '{kind}', which the send waited for"),
        ),
        None => {
            scope.reach(give_up)?;
            let reason = format!(
                "the send waited {} s for '{kind}', which never came",
                CUE_TIMEOUT.as_secs()
            );
            (FailureKind::SendAfterTimeout, reason)
        }
    };
    Ok(Err(Failure::new(failure, kind.name(), reason)))
}

/// When the speech that the bot announced at `announced` began to be heard, and when that was
/// known. A bot's word may come well before its sound, and the caller goes by the sound.
fn audible_onset(scope: &Scope<'_>, announced: Duration) -> Pending<(Duration, Duration)> {
    let give_up = announced + LONGEST_LEAD;
    match scope.timeline.speech.voice_from(announced) {
        // The speech goes on from an earlier one, with no pause to mark its start.
        Some(voice) if voice.onset + LONGEST_LAG < announced => Ok((announced, announced)),
        Some(voice) if voice.known <= give_up => {
            Ok((voice.onset, scope.reach(voice.known.max(announced))?))
        }
        _ => Ok((announced, scope.reach(give_up)?)),
    }
}

/// When each happened, and when it counts as known.
fn occurrences(scope: &Scope<'_>, kind: EventKind, until: Duration) -> Vec<(Duration, Duration)> {
    if scope.rules.is_heard(kind) {
        let known = scope.timeline.speech.pieces.iter().take_while(|piece| piece.closed <= until);
        return known.map(|piece| (piece.end, piece.end)).collect();
    }
    scope
        .timeline
        .events_of(scope.rules.resolve(kind), Duration::ZERO, until)
        .map(|event| (event.happened, event.at))
        .collect()
}
