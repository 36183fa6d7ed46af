//! The timing of the turns for which the caller did not simply wait for quiet.

use std::time::Duration;

use serde_json::{Value, json};

use crate::scenario::Intent;
use crate::timeline::{Sent, Timeline};

/// The `send_after` that says `sent` when it was said. `previous` is the script's turn before.
pub(super) fn send_after(
    timeline: &Timeline,
    sent: &Sent,
    previous: Option<&Sent>,
) -> Option<Value> {
    let delay = |since: Duration| (sent.start().saturating_sub(since).as_millis() as u64).max(1);
    let since = previous.map(Sent::start).unwrap_or_default();
    let begun = timeline.speech.stretches_from(since).iter().filter(|it| it.onset >= since);
    let reply = begun.filter_map(|it| Some((it.voice?.onset, it.end))).next();
    let reply = reply.filter(|&(onset, _)| onset < sent.start());
    let kept_silent = (sent.turn.checked_sub(1).and_then(|turn| timeline.sent(turn)))
        .is_some_and(|it| it.intent == Intent::Silence);
    let talks_over = matches!(sent.intent, Intent::Interruption | Intent::Backchannel);
    match reply {
        Some((onset, _)) if talks_over => {
            Some(json!({"event": "bot_started_speaking", "delay_ms": delay(onset)}))
        }
        Some((_, end)) if kept_silent => Some(json!({"delay_ms": delay(end)})),
        // The bot did not answer the turn before, and the script must not wait for that.
        None if previous.is_some_and(|it| talks_over || it.intent != Intent::Backchannel) => {
            Some(json!({"delay_ms": delay(since)}))
        }
        _ => None,
    }
}
