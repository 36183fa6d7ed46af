//! A call whose sound went only one way has tested nothing, whatever its checks came to.

use std::time::Duration;

use super::finished_call::{CallEnd, FinishedCall};
use crate::outcome::{Failure, FailureKind};
use crate::scenario::{Expectation, Plot};
use crate::timeline::{Sent, Timeline};

const HINT: &str = "look for a firewall or NAT on the way: --sip-advertise and --sip-ports say \
                    where the bot's audio can reach this machine, and it is taken only from the \
                    address and port in the bot's SDP";

/// The cause of `failures`, or of there being none, if that is one-way audio.
pub(super) fn one_way_audio(call: &FinishedCall<'_>, failures: &[Failure]) -> Option<Failure> {
    let timeline = call.timeline;
    let failure = |reason| Failure::new(FailureKind::OneWayAudio, "<audio>", reason);
    if let Some((at, why)) = timeline.unheard.clone().or_else(|| turn_on_hold(timeline)) {
        let reason = format!("one-way audio: the bot could not hear the caller, since {why}");
        return Some(failure(reason).in_light_of(timeline, at));
    }
    let listens = match &call.scenario.plot {
        Plot::Script(script) => script.expectations().any(Expectation::is_about_sound),
        Plot::Simulation(_) | Plot::Recording(_) => true,
    };
    let has_other_cause = matches!(call.end, CallEnd::BrokenOff(_))
        || (timeline.closed.is_some() && !failures.is_empty());
    // Early media may come from elsewhere, and counts only where it is all that was waited for.
    let has_sounded = timeline.last_audio >= timeline.answered
        || (timeline.sends.is_empty() && timeline.speech.voice_from(Duration::ZERO).is_some());
    if timeline.packets.is_none() || has_sounded || !listens || has_other_cause {
        return None;
    }
    let length = timeline.hung_up?.saturating_sub(timeline.answered?).as_secs_f64();
    let reason =
        format!("one-way audio: the call was answered, but no RTP audio came in {length:.1} s");
    Some(failure(reason).with_hint(HINT))
}

/// The first turn that went wholly to a bot which had said that it takes no sound.
fn turn_on_hold(timeline: &Timeline) -> Option<(Duration, String)> {
    let is_lost = |sent: &&Sent| {
        let begun = timeline.holds.partition_point(|hold| hold.start <= sent.start());
        timeline.holds[..begun].last().is_some_and(|hold| sent.last_sound() < hold.end)
    };
    let sent = timeline.sends.iter().find(is_lost)?;
    Some((sent.start(), format!("its SDP took no audio during turn {}", sent.turn)))
}
