//! One benchmark at each concurrency, and the highest that the bot bore.

use serde::Serialize;

use super::{GateResults, Limit, Measurements, Series, Statistic};
use crate::scenario::Measure;
use crate::suite::Conclusion;

/// With no limit given, a step's p95 may be this many times the first step's.
const USUAL_SLOWDOWN: f64 = 1.5;
/// A step with more untrusted calls than one in this many had voxcheck's machine at its limit.
const CALLS_PER_UNTRUSTED: usize = 10;

#[derive(Default)]
pub(crate) struct Sweep {
    pub(crate) steps: Vec<Step>,
}

#[derive(Serialize)]
pub(crate) struct Step {
    pub(crate) concurrency: usize,
    pub(crate) conclusion: Conclusion,
    pub(crate) calls: usize,
    pub(crate) unanswered: usize,
    /// Of `measure`. A percentile that fell on an unanswered turn is `None`.
    pub(crate) p50: Option<f64>,
    pub(crate) p95: Option<f64>,
    pub(crate) measure: String,
    pub(crate) untrusted_calls: usize,
    /// Whether voxcheck's own machine ran late.
    pub(crate) overloaded: bool,
}

impl Sweep {
    /// The limit for the steps after one that gave `first`, if the user named none.
    pub(crate) fn usual_limits(first: &Measurements) -> Vec<Limit> {
        let limit = |series: Series| {
            let figure =
                series.sample(&first.calls).get(Statistic::P95).filter(|it| it.is_finite())?;
            Some(Limit {
                series,
                statistic: Statistic::P95,
                most_ms: (figure * USUAL_SLOWDOWN).round(),
            })
        };
        Series::REPLIES.into_iter().filter_map(limit).collect()
    }

    pub(crate) fn add(
        &mut self,
        concurrency: usize,
        measurements: &Measurements,
        verdict: &GateResults,
    ) {
        let has_values = |series: &Series| series.sample(&measurements.calls).calls() > 0;
        let series = Series::REPLIES
            .into_iter()
            .find(has_values)
            .unwrap_or(Series::Turns(Measure::VoiceToVoice));
        let sample = series.sample(&measurements.calls);
        let [p50, p95] =
            [Statistic::P50, Statistic::P95].map(|it| sample.get(it).filter(|ms| ms.is_finite()));
        let lost = measurements.summary.as_ref().map_or(0, |summary| summary.total.errors);
        let (calls, untrusted_calls) = (measurements.calls.len(), measurements.untrusted_calls);
        self.steps.push(Step {
            concurrency,
            conclusion: verdict.conclusion,
            calls,
            unanswered: calls - measurements.answered_calls(),
            p50,
            p95,
            measure: series.to_string(),
            untrusted_calls,
            overloaded: (untrusted_calls + lost) * CALLS_PER_UNTRUSTED > calls,
        });
    }

    /// The first step that did not keep its gates.
    pub(crate) fn broken(&self) -> Option<&Step> {
        self.steps.iter().find(|step| step.conclusion != Conclusion::Passed)
    }

    /// The highest concurrency up to which every step kept its gates.
    pub(crate) fn capacity(&self) -> Option<usize> {
        let kept = self.steps.iter().take_while(|step| step.conclusion == Conclusion::Passed);
        kept.last().map(|step| step.concurrency)
    }

    /// Whether the step that broke may have done so because of voxcheck's own machine.
    pub(crate) fn is_limited_by_voxcheck(&self) -> bool {
        self.broken()
            .is_some_and(|step| step.overloaded || step.conclusion == Conclusion::Undecided)
    }

    /// A sweep is meant to go past the bot's capacity, so it passes once it has found one.
    pub(crate) fn conclusion(&self) -> Conclusion {
        match self.broken().map(|step| step.conclusion) {
            _ if self.steps.iter().any(|it| it.conclusion == Conclusion::Interrupted) => {
                Conclusion::Interrupted
            }
            Some(Conclusion::Failed) if self.capacity().is_none() => Conclusion::Failed,
            Some(Conclusion::Failed) | None => Conclusion::Passed,
            Some(_) => Conclusion::Undecided,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Conclusion::{Failed, Passed, Undecided};
    use super::*;

    #[test]
    fn capacity_ends_at_the_first_broken_step_and_says_whose_fault_that_was() {
        for (steps, expected) in [
            ([(Passed, false), (Failed, false), (Passed, false)], (Some(1), false, Passed)),
            ([(Passed, false), (Passed, true), (Passed, true)], (Some(3), false, Passed)),
            ([(Passed, false), (Passed, false), (Failed, true)], (Some(2), true, Passed)),
            ([(Passed, false), (Undecided, true), (Failed, true)], (Some(1), true, Undecided)),
            ([(Failed, false), (Passed, false), (Passed, false)], (None, false, Failed)),
        ] {
            let step = |((conclusion, overloaded), concurrency)| {
                let (calls, unanswered, p50, p95, measure, untrusted_calls) = Default::default();
                Step {
                    concurrency,
                    conclusion,
                    calls,
                    unanswered,
                    p50,
                    p95,
                    measure,
                    untrusted_calls,
                    overloaded,
                }
            };
            let sweep = Sweep { steps: steps.into_iter().zip(1..).map(step).collect() };
            assert_eq!(
                (sweep.capacity(), sweep.is_limited_by_voxcheck(), sweep.conclusion()),
                expected
            );
        }
    }
}
