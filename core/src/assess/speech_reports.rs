//! Whether there was any sound to a bot's report that it spoke.

use std::time::Duration;

use super::scope::{Pending, Scope};
use crate::outcome::{Failure, FailureKind};
use crate::scenario::EventKind::{
    self, BotInterrupted, BotStartedSpeaking, BotStoppedSpeaking, LlmStarted, TtsResponse,
};
use crate::text::has_words;
use crate::timeline::{Activity, Event, Sent, Stretch, Timeline};

/// How far a bot's word that it is speaking may be ahead of its voice.
pub(super) const LONGEST_LEAD: Duration = Duration::from_secs(5);

/// What bears a report out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Proof {
    Voice,
    /// A bot may announce a chime as speech, which is no fault unless a check took it for one.
    AnySound,
}

/// Whether `event` is the bot's own word that it spoke, on a call where that can be heard.
pub(super) fn is_speech_report(scope: &Scope<'_>, event: &Event) -> bool {
    let is_report = match event.kind {
        BotStartedSpeaking | BotStoppedSpeaking => true,
        TtsResponse => has_words(&event.text),
        _ => false,
    };
    is_report && scope.rules.bot_audio && !scope.timeline.is_sound_only
}

/// The failure of `report`, if the bot had the time to make a sound and made none.
pub(super) fn without_sound(
    scope: &Scope<'_>,
    report: &Event,
    proof: Proof,
) -> Pending<Option<Failure>> {
    let timeline = scope.timeline;
    let done =
        timeline.reply_over(report.at, Activity::Working, Duration::ZERO).unwrap_or(Duration::MAX);
    // Text may come ahead of its audio.
    let until = done.saturating_add(scope.rules.settle);
    let announced = announced_at(timeline, report);
    // A filler's sound does not vouch for the answer after it.
    let run = last_by(timeline, LlmStarted, announced);
    let from = run.max(timeline.sent_by(announced).map(Sent::start)).unwrap_or_default();
    let bears_out = |stretch: &Stretch| {
        (stretch.end >= from || stretch.closed.is_none())
            && (proof == Proof::AnySound || stretch.voice.is_some())
    };
    let stretches = timeline.speech.stretches_from(from).iter();
    let last_chance = report.at + LONGEST_LEAD;
    if stretches.take_while(|stretch| stretch.onset <= until).any(bears_out)
        || timeline.has_event(BotInterrupted, announced, done.min(last_chance))
    {
        return Ok(None);
    }
    let has_stopped = done <= scope.now && timeline.has_event(BotStoppedSpeaking, report.at, done);
    if !has_stopped {
        scope.reach(until.min(last_chance))?;
    }
    let sent = if proof == Proof::Voice { "only silence or noise" } else { "no sound" };
    let reason = format!("the bot reported speech, but sent {sent}");
    Ok(Some(Failure::new(FailureKind::NoContent, report.kind.name(), reason)))
}

/// When the bot announced the speech that `report` is about; else when the report came.
fn announced_at(timeline: &Timeline, report: &Event) -> Duration {
    let tick = Duration::from_nanos(1);
    let started = last_by(timeline, BotStartedSpeaking, report.at);
    let is_still_on = |&at: &Duration| {
        !timeline.has_event(BotStoppedSpeaking, at + tick, report.at.saturating_sub(tick))
    };
    started.filter(is_still_on).unwrap_or(report.at)
}

fn last_by(timeline: &Timeline, kind: EventKind, time: Duration) -> Option<Duration> {
    timeline.events_of(kind, Duration::ZERO, time).next_back().map(|event| event.at)
}
