//! Gathers a benchmark's figures from the events of its run.

use std::collections::{BTreeMap, BTreeSet};

use super::workload::SpokenTurn;
use super::{Series, Workload};
use crate::measure::{Clock, Timing, Unmeasured, millis};
use crate::outcome::{EngineNames, Failure, FailureKind, Outcome, Status};
use crate::scenario::Measure;
use crate::session::Progress;
use crate::store::bench::CallFigures;
use crate::suite::{Conclusion, RunEvent, Summary};
use crate::timeline::Lateness;

#[derive(Default)]
pub(crate) struct Measurements {
    /// The calls that say something of the bot. One that voxcheck itself lost does not.
    pub(crate) calls: Vec<CallFigures>,
    /// How many calls failed in each way, with the first such failure.
    pub(crate) failures: BTreeMap<FailureKind, (usize, Failure)>,
    /// The worst of the calls' clocks.
    pub(crate) clock: Clock,
    pub(crate) untrusted_calls: usize,
    pub(crate) engines: EngineNames,
    pub(crate) stand_ins: BTreeSet<String>,
    /// Whether any call was connected, whatever came of it.
    pub(super) has_connected: bool,
    /// Set once the run has ended.
    pub(crate) summary: Option<Summary>,
}

impl Measurements {
    pub(crate) fn read(&mut self, workload: &Workload, event: &RunEvent) {
        match event {
            RunEvent::Progress { progress: Progress::StandIn(note), .. } => {
                self.stand_ins.insert(note.clone());
            }
            RunEvent::Progress { progress: Progress::Connected, .. } => self.has_connected = true,
            RunEvent::Finished { result, .. } => self.add(workload, &result.outcome),
            RunEvent::Ended(summary) => self.summary = Some(summary.clone()),
            _ => {}
        }
    }

    pub(crate) fn add(&mut self, workload: &Workload, outcome: &Outcome) {
        if let Some(failure) = outcome.failures.first() {
            self.failures.entry(failure.kind).or_insert_with(|| (0, failure.clone())).0 += 1;
        }
        self.engines.clone_from(&outcome.engines);
        self.add_clock(&outcome.clock, usize::from(!outcome.clock.trusted));
        if matches!(outcome.status(), Status::Passed | Status::Failed) {
            self.calls.push(figures(workload, outcome));
        }
    }

    pub(super) fn add_clock(&mut self, clock: &Clock, untrusted_calls: usize) {
        let worst = &mut self.clock;
        let later = |a: Option<f64>, b| a.into_iter().chain(b).reduce(f64::max);
        worst.mic_late_p99_ms = later(worst.mic_late_p99_ms, clock.mic_late_p99_ms);
        worst.mic_late_max_ms = later(worst.mic_late_max_ms, clock.mic_late_max_ms);
        worst.error_ms = worst.error_ms.max(clock.error_ms);
        worst.trusted &= clock.trusted;
        worst.cause = worst.cause.take().or_else(|| clock.cause.clone());
        self.untrusted_calls += untrusted_calls;
    }

    /// Whether there is no use in calling again: no call got through, or voxcheck could not go on.
    pub(crate) fn rules_out_more_calls(&self) -> bool {
        !self.has_connected || self.is_interrupted()
    }

    pub(crate) fn can_be_a_baseline(&self) -> bool {
        !self.rules_out_more_calls() && !self.calls.is_empty()
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.summary.as_ref().is_none_or(|it| it.conclusion == Conclusion::Interrupted)
    }

    /// The calls in which each turn that was owed a reply had one.
    pub(crate) fn answered_calls(&self) -> usize {
        let names = Series::REPLIES.map(|series| series.to_string());
        let is_answered = |call: &&CallFigures| {
            names.iter().filter_map(|name| call.figures.get(name)).flatten().all(Option::is_some)
        };
        self.calls.iter().filter(is_answered).count()
    }

    /// How many turns had a reply, and of how many.
    pub(crate) fn answered_turns(&self) -> (usize, usize) {
        let samples = Series::REPLIES.map(|series| series.sample(&self.calls));
        let waits = || samples.iter().flat_map(|sample| sample.values());
        (waits().filter(|wait| wait.is_finite()).count(), waits().count())
    }
}

fn figures(workload: &Workload, outcome: &Outcome) -> CallFigures {
    let doubt = Some(outcome.clock.error_ms).filter(|&error| error > millis(Lateness::NEGLIGIBLE));
    let mut call = CallFigures { doubt_ms: doubt.unwrap_or(0.0), ..CallFigures::default() };
    let mut add = |series: Series, figure| {
        call.figures.entry(series.to_string()).or_default().push(figure);
    };
    if outcome.greeting_ms.is_some() || workload.awaits_greeting {
        add(Series::Greeting, outcome.greeting_ms);
    }
    if outcome.ring_ms.is_some() {
        add(Series::Ring, outcome.ring_ms);
    }
    let untaken = Timing::default();
    for turn in &workload.spoken {
        let timing = outcome.timings.iter().find(|timing| timing.turn_index == turn.index);
        let timing = timing.unwrap_or(&untaken);
        let is_unanswered = timing.get(Measure::VoiceToVoice).is_none();
        let is_tool_turn = timing.used_tool || (is_unanswered && turn.expects_tool);
        let series = if is_tool_turn { Series::ToolTurns } else { Series::Turns };
        for &measure in Measure::ALL {
            let figure = timing.get(measure);
            if figure.is_some() || never_ended(measure, timing, turn, is_tool_turn) {
                add(series(measure), figure);
            }
        }
    }
    call
}

/// Whether a measure that was not taken is a wait without end, and not just beside the point.
fn never_ended(measure: Measure, timing: &Timing, turn: &SpokenTurn, is_tool_turn: bool) -> bool {
    match measure {
        Measure::VoiceToVoice => turn.is_owed_a_reply,
        Measure::Answer => turn.is_owed_a_reply && is_tool_turn,
        _ => timing.missing.get(&measure) == Some(&Unmeasured::NeverStopped.to_string()),
    }
}
