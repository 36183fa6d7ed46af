//! Where the time went between the caller's last sound and the bot's first, turn by turn.

use serde::Serialize;

use super::chart;
use super::saved::SavedRecord;
use crate::measure::{STAGES, Timing};
use crate::outcome::TurnStatus;
use crate::scenario::Measure;
use crate::timeline::{Sent, Timeline};

#[derive(Serialize)]
pub(super) struct Waterfall<'a> {
    turn: usize,
    status: Option<TurnStatus>,
    input: Option<&'a str>,
    total_ms: Option<f64>,
    /// Why there is no total.
    missing: Option<&'a String>,
    stages: Vec<Stage>,
    /// The turn's further measures that have something to say.
    others: Vec<(Measure, f64)>,
    word_error_rate: Option<f64>,
}

#[derive(Serialize)]
struct Stage {
    measure: Measure,
    /// `None` if the bot did not report the stage, whose time is then in the next.
    ms: Option<f64>,
    x: f64,
    width: f64,
}

/// A waterfall for each spoken turn, all on the scale of the slowest.
pub(super) fn waterfalls<'a>(
    record: &'a SavedRecord,
    timeline: Option<&'a Timeline>,
) -> Vec<Waterfall<'a>> {
    let slowest = record.latencies().fold(0.0, f64::max);
    let is_spoken = record.clock.mic_late_max_ms.is_some();
    let waterfall = |timing: &'a Timing| {
        let turn = timing.turn_index;
        let sent = timeline.and_then(|timeline| timeline.sent(turn)).and_then(Sent::text);
        let total_ms = timing.get(Measure::VoiceToVoice);
        Waterfall {
            turn,
            status: record.turn(turn).map(|turn| turn.status),
            input: sent.or_else(|| record.turn(turn)?.input.as_deref()),
            total_ms,
            missing: timing.missing.get(&Measure::VoiceToVoice),
            stages: total_ms.map(|_| stages(timing, slowest)).unwrap_or_default(),
            others: others(timing),
            word_error_rate: timing.word_error_rate,
        }
    };
    record.timings.iter().filter(|_| is_spoken).map(waterfall).collect()
}

fn stages(timing: &Timing, scale_ms: f64) -> Vec<Stage> {
    let mut start = 0.0;
    let stage = |measure| {
        let (ms, x) = (timing.get(measure), chart::place(start, scale_ms));
        start += ms.unwrap_or(0.0);
        Stage { measure, ms, x, width: chart::place(ms.unwrap_or(0.0), scale_ms) }
    };
    STAGES.into_iter().chain([Measure::LeadingSilence]).map(stage).collect()
}

fn others(timing: &Timing) -> Vec<(Measure, f64)> {
    use Measure::{Answer, BargeInStop, Stall, TalkOver};
    let taken = [Answer, BargeInStop, TalkOver, Stall].map(|it| Some((it, timing.get(it)?)));
    taken.into_iter().flatten().filter(|&(it, ms)| ms > 0.0 || it == BargeInStop).collect()
}
