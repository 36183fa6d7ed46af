//! From a timeline to milliseconds.

mod manners;
#[cfg(test)]
mod tests;
mod timing;
mod turn;

use std::time::Duration;

pub use manners::{Count, Manners, longest_silence};
pub(crate) use manners::{TIME_TO_TALK_ON, TIME_TO_YIELD};
pub use timing::{Clock, Timing};
pub use turn::{STAGES, TurnMeasures, Unmeasured};

use crate::scenario::{EventKind, Measure};
use crate::text;
use crate::timeline::{Lateness, Sent, Timeline};

/// In milliseconds, to a tenth: finer than any figure here is right.
pub fn millis(time: Duration) -> f64 {
    (time.as_secs_f64() * 10_000.0).round() / 10.0
}

/// The measures of each turn that the caller took.
pub fn timings(timeline: &Timeline) -> Vec<Timing> {
    let taken = timeline.sends.iter().filter(|sent| sent.text().is_some());
    taken.map(|sent| timing(timeline, sent)).collect()
}

fn timing(timeline: &Timeline, sent: &Sent) -> Timing {
    let until = timeline.turn_end(sent.turn);
    let measures = TurnMeasures::new(timeline, sent, until);
    let mut timing = Timing {
        turn_index: sent.turn,
        intent: sent.intent,
        caller_wait_ms: millis(sent.wait()),
        used_tool: timeline.has_event(EventKind::FunctionCall, sent.start(), until),
        word_error_rate: word_error_rate(timeline, sent, until),
        ..Timing::default()
    };
    for &measure in Measure::ALL {
        let taken = measures.get(measure);
        timing.measures.insert(measure, taken.ok().map(millis));
        let error = Some(measures.error(measure)).filter(|error| !error.is_zero());
        timing.error_bounds.extend(error.map(|error| (measure, millis(error))));
        timing.missing.extend(taken.err().map(|gap| (measure, gap.to_string())));
    }
    timing
}

/// How much of the caller's speech the bot misheard, by the transcripts that it reported.
fn word_error_rate(timeline: &Timeline, sent: &Sent, until: Duration) -> Option<f64> {
    let said = &sent.utterance()?.text;
    let reports = timeline.events_of(EventKind::UserTranscription, sent.start(), until);
    let heard: Vec<_> = reports.map(|report| report.text.as_str()).collect();
    let rate = (!heard.is_empty()).then(|| text::word_error_rate(said, &heard.join(" ")))?;
    Some((rate * 1000.0).round() / 1000.0)
}

/// From the connection, or the answer of a call that rings, to the bot's first sound, if the
/// caller had not yet taken a turn.
pub fn greeting(timeline: &Timeline) -> Option<f64> {
    greeting_onset(timeline)
        .map(|onset| millis(onset.saturating_sub(timeline.answered.unwrap_or_default())))
}

/// An announcement before the answer is the greeting only if no other follows.
fn greeting_onset(timeline: &Timeline) -> Option<Duration> {
    let first_turn = timeline.sends.iter().find(|sent| sent.text().is_some());
    [timeline.answered.unwrap_or_default(), Duration::ZERO].into_iter().find_map(|from| {
        let onset = timeline.speech.voice_from(from)?.onset;
        first_turn.is_none_or(|sent| onset < sent.start()).then_some(onset)
    })
}

/// How punctual the microphone was. It shares a thread with the socket, so a late frame also
/// shows that the bot's audio may have been stamped late.
pub fn clock(timeline: &Timeline) -> Clock {
    let percentile =
        |share| timeline.mic.percentile(share).map(|late| late.as_micros() as f64 / 1000.0);
    let of_turns = timeline.sends.iter().filter_map(|sent| {
        let measures = TurnMeasures::new(timeline, sent, timeline.turn_end(sent.turn));
        let error = Measure::ALL.iter().map(|&measure| measures.error(measure)).max()?;
        Some((error, format!("turn {}", sent.turn)))
    });
    let of_greeting = greeting_onset(timeline)
        .map(|onset| (timeline.held_up(Duration::ZERO, onset), "the greeting".into()));
    let (error, timed) = of_turns.chain(of_greeting).max().unwrap_or_default();
    let cause = (error > Lateness::TOLERATED)
        .then(|| format!("voxcheck ran {} ms late while it was timing {timed}", millis(error)));
    let paused = timeline.pauses.longest(Duration::ZERO, Duration::MAX);
    let cause =
        paused.map(|pause| format!("voxcheck was paused for {} ms", millis(pause))).or(cause);
    Clock {
        mic_late_p99_ms: percentile(0.99),
        mic_late_max_ms: percentile(1.0),
        error_ms: millis(error),
        trusted: cause.is_none(),
        cause,
    }
}
