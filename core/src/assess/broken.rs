//! A broken call fails, whichever check was open.

use std::time::Duration;

use super::scope::Scope;
use super::speech_reports::{Proof, is_speech_report, without_sound};
use crate::outcome::{Failure, FailureKind, Status};
use crate::scenario::EventKind;
use crate::timeline::{Closing, Timeline};

/// The way in which the call broke, unless `failures` tell of it already.
pub(super) fn unreported_break(scope: &Scope<'_>, failures: &[Failure]) -> Option<Failure> {
    let timeline = scope.timeline;
    let is_new =
        |(_, failure): &(_, Failure)| failures.iter().all(|known| known.kind != failure.kind);
    let has_failed = Status::of(failures) == Status::Failed;
    let (at, failure) = (crash(timeline).filter(is_new))
        .or_else(|| if has_failed { None } else { mute_speech(scope) })?;
    Some(failure.in_light_of(timeline, at))
}

/// A lost connection, a broken protocol or a fatal error, and when it happened.
pub(super) fn crash(timeline: &Timeline) -> Option<(Duration, Failure)> {
    let closed = timeline.closed.as_ref().filter(|(_, closing)| *closing != Closing::HungUp);
    let (at, kind, reason) = match closed {
        Some((at, closing)) => (*at, FailureKind::of_closing(closing), closing.to_string()),
        None => (timeline.fatal_error?, FailureKind::BotEnded, "the bot had a fatal error".into()),
    };
    Some((at, Failure::new(kind, EventKind::BotEnded.name(), reason)))
}

fn mute_speech(scope: &Scope<'_>) -> Option<(Duration, Failure)> {
    // A stop follows a start, and a bot may also report one with nothing to stop.
    let reports =
        scope.timeline.events().iter().filter(|event| event.kind != EventKind::BotStoppedSpeaking);
    reports
        .filter(|event| is_speech_report(scope, event))
        .find_map(|report| Some((report.at, without_sound(scope, report, Proof::AnySound).ok()??)))
}
