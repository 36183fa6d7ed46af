//! When a turn's input is due.

use std::time::Duration;

use super::scope::{Pending, Scope};
use crate::outcome::{Failure, FailureKind};
use crate::scenario::{EventKind, SendAfter};
use crate::timeline::Activity;

/// How long a send waits for the event that it is timed from.
const CUE_TIMEOUT: Duration = Duration::from_secs(30);
/// How far a bot's word that it has started speaking may be ahead of its voice, and behind it.
const LONGEST_LEAD: Duration = Duration::from_secs(5);
const LONGEST_LAG: Duration = Duration::from_secs(1);
/// Between an LLM run's end and its synthesis, a speaking bot is quiet for a moment.
const BREATH: Duration = Duration::from_millis(100);

/// Where the turn before left off.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Previous {
    /// Its last matched event, or else its send.
    pub(super) last_match: Duration,
    /// When its expectations were decided.
    pub(super) decided: Duration,
    /// When all its checks were, and the caller had finished speaking.
    pub(super) finished: Duration,
}

/// The moment at which a caller who lets the bot finish takes the floor.
pub(super) fn when_quiet(scope: &Scope<'_>, previous: &Previous) -> Pending<Duration> {
    let hold = if scope.rules.bot_audio { BREATH } else { Duration::ZERO };
    scope.calm(Activity::Working, previous.finished, hold)
}

/// The moment that `send_after` names, once it has come.
pub(super) fn when_timed(
    scope: &Scope<'_>,
    after: &SendAfter,
    previous: &Previous,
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
