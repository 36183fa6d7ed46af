//! The parts of an outcome that follow from the timeline alone.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::json;

use crate::measure;
use crate::outcome::{Outcome, SecondLook};
use crate::scenario::{EventKind, WireKind};
use crate::text::printable;
use crate::timeline::{Event, Timeline, Words, seconds};

/// Fills in the measures, the events, the conversation and the log.
pub(super) fn fill(outcome: &mut Outcome, timeline: &Timeline, words: Words) {
    let is_metrics = |event: &&Event| event.kind == EventKind::Metrics;
    let mut events: Vec<_> =
        timeline.events().iter().filter(|event| !is_metrics(event)).cloned().collect();
    events.extend(timeline.speech.responses());
    events.sort_by_key(|event| event.happened);

    outcome.timings = measure::timings(timeline);
    outcome.greeting_ms = measure::greeting(timeline);
    outcome.ring_ms = timeline.rang.map(measure::millis);
    outcome.rtp = timeline.packets;
    outcome.clock = measure::clock(timeline);
    outcome.conversation = timeline.conversation(words);
    outcome.events_seen = events.iter().map(Event::to_json).collect();
    outcome.bot_metrics = (timeline.events().iter().filter(is_metrics))
        .map(|report| json!({"at": seconds(report.at), "data": report.data()}))
        .collect();
    let mut seen = HashSet::new();
    let errors = timeline.errors.iter().map(|(_, text)| text);
    outcome.bot_errors = errors.filter(|text| seen.insert(*text)).cloned().collect();
    outcome.debug_log = log(timeline, &events);
}

/// Takes out the figures that would look right, and are not what their names say on `wire`.
pub(super) fn leave_out_untimed(outcome: &mut Outcome, wire: WireKind) {
    for &measure in wire.capabilities().untimed {
        for timing in &mut outcome.timings {
            timing.measures.insert(measure, None);
            timing.missing.insert(measure, format!("the {wire} wire cannot time it"));
        }
    }
}

fn log(timeline: &Timeline, events: &[Event]) -> Vec<String> {
    let mut lines: Vec<(Duration, String)> = Vec::new();
    lines.extend(timeline.ready.map(|at| (at, "bot: ready".into())));
    lines.extend(timeline.sends.iter().map(|sent| {
        (
            sent.start(),
            format!("caller: turn {}: {}", sent.turn, sent.text().unwrap_or("(an image)")),
        )
    }));
    lines.extend(
        timeline
            .sends
            .iter()
            .filter_map(|sent| Some((sent.utterance()?.last_audible, "caller: last sound".into()))),
    );
    lines.extend(events.iter().map(|event| (event.happened, format!("bot: {event}"))));
    lines.extend(timeline.errors.iter().map(|(at, error)| (*at, format!("bot: error: {error}"))));
    lines.extend(
        timeline.speech.stretches.iter().map(|stretch| (stretch.onset, "ear: first sound".into())),
    );
    lines.extend(timeline.speech.pieces.iter().map(|piece| {
        (
            piece.end,
            format!(
                "ear: last sound before a pause: {}",
                piece.text.as_deref().unwrap_or("(not transcribed)")
            ),
        )
    }));
    lines.extend(timeline.speech.pieces.iter().flat_map(|piece| {
        SecondLook::all_in(piece).map(|look| (piece.end, format!("ear: {look}")))
    }));
    lines.extend(timeline.closed.iter().map(|(at, closing)| (*at, closing.to_string())));
    lines.extend(timeline.hung_up.map(|at| (at, "caller: hung up".into())));
    lines.sort_by_key(|line| line.0);

    let timed = lines.into_iter().map(|(at, line)| format!("{:8.3}  {line}", at.as_secs_f64()));
    let verdicts = timeline.verdicts.iter().map(|judged| {
        let (answer, confidence) = (judged.verdict.answer, judged.verdict.confidence);
        format!("{:>8}  {answer:?} ({confidence:.2}) on: {}", "judge", judged.question.criterion)
    });
    timed.chain(verdicts).map(|line| printable(&line)).collect()
}
