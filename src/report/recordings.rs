//! What many recordings come to: how each measure is spread, and the worst calls.

use std::collections::BTreeMap;

use super::explain::{deciding_failure, headline, shown};
use crate::bench::Statistic;
use crate::outcome::{Outcome, Status};
use crate::scenario::{Measure, Quantity};

/// The calls that are named, and whose failures are shown in full.
const WORST_CALLS: usize = 10;

#[derive(Default)]
pub(super) struct Recordings {
    figures: BTreeMap<usize, (&'static str, Vec<f64>)>,
    /// The worst so far, the worst first.
    worst: Vec<BadCall>,
}

struct BadCall {
    /// Failed before undecided before passed, then by the failures, then by the slowest reply.
    badness: (u8, usize, u64),
    run: usize,
    line: String,
}

impl Recordings {
    pub(super) fn add(&mut self, run: usize, outcome: &Outcome) {
        let of_turns =
            |measure| outcome.timings.iter().filter_map(move |timing| timing.get(measure));
        for &measure in Measure::ALL.iter().filter(|measure| measure.suits_a_recording()) {
            self.figures
                .entry(measure as usize)
                .or_insert((measure.name(), Vec::new()))
                .1
                .extend(of_turns(measure));
        }
        let silence = outcome.simulation.as_ref().and_then(|it| it.longest_silence_ms);
        self.figures
            .entry(usize::MAX)
            .or_insert((Quantity::Silence.name(), Vec::new()))
            .1
            .extend(silence);

        let slowest = of_turns(Measure::VoiceToVoice).reduce(f64::max);
        let why = match (deciding_failure(outcome), slowest) {
            (Some(failure), _) => headline(failure),
            (None, Some(slowest)) => format!("passed; its slowest reply took {slowest:.0} ms"),
            (None, None) => "passed".into(),
        };
        let rank = [Status::Error, Status::Failed].iter().position(|it| *it == outcome.status());
        let badness = (
            rank.map_or(0, |rank| rank as u8 + 1),
            outcome.failures.len(),
            slowest.unwrap_or(0.0) as u64,
        );
        self.worst.push(BadCall {
            badness,
            run,
            line: format!("  {}  {why}", shown(&outcome.scenario)),
        });
        self.worst.sort_by_key(|call| (std::cmp::Reverse(call.badness), call.run));
        self.worst.truncate(WORST_CALLS);
    }

    /// The runs of the worst calls, the worst first.
    pub(super) fn worst_runs(&self) -> impl Iterator<Item = usize> {
        self.worst.iter().map(|call| call.run)
    }

    pub(super) fn lines(&mut self) -> Vec<String> {
        let heads = Statistic::ALL.map(|statistic| format!("{:>8}", statistic.name())).concat();
        let mut lines = vec![String::new(), format!("{:<20}{:>8}{heads}", "", "n")];
        for (name, values) in self.figures.values_mut().filter(|it| !it.1.is_empty()) {
            values.sort_by(f64::total_cmp);
            let cells =
                Statistic::ALL.map(|it| format!("{:>8.0}", values[it.rank(values.len()) - 1]));
            lines.push(format!("{name:<20}{:>8}{}", values.len(), cells.concat()));
        }
        lines.extend([String::new(), "The worst calls:".into()]);
        lines.extend(self.worst.iter().map(|call| call.line.clone()));
        lines
    }
}
