//! What a scenario or a rubric asks of a whole call, and the criteria that it gives the judge.

use super::{Measure, Metric, Modality, Plot, Quantity, Recorded, Rubric, Scenario, Scoring};

impl Scenario {
    /// Each `eval`, or `success` and each judged metric's criterion.
    #[doc(hidden)]
    pub fn criteria(&self) -> Vec<&str> {
        match &self.plot {
            Plot::Script(script) => {
                script.expectations().filter_map(|it| it.eval.as_deref()).collect()
            }
            _ => scored(self.success(), self.metrics()),
        }
    }

    /// What the bot must have done by the end; empty if nothing is asked of the whole call.
    #[doc(hidden)]
    pub fn success(&self) -> &str {
        match &self.plot {
            Plot::Script(_) => "",
            Plot::Simulation(simulation) => &simulation.success,
            Plot::Recording(recorded) => &recorded.success,
        }
    }

    /// The scores of the whole call.
    #[doc(hidden)]
    pub fn metrics(&self) -> &[Metric] {
        match &self.plot {
            Plot::Script(_) => &[],
            Plot::Simulation(simulation) => &simulation.metrics,
            Plot::Recording(recorded) => &recorded.metrics,
        }
    }

    /// Whether a score of the whole call needs its words.
    #[doc(hidden)]
    pub fn scores_words(&self) -> bool {
        // A sentence that has ended tells a bot that finished from one that stopped.
        let needs_words = |metric: &Metric| {
            use Quantity::{TalkedOn, Words, Yielded};
            metric.needs_only_words()
                || matches!(
                    metric.scoring,
                    Scoring::Measured { quantity: Words | Yielded | TalkedOn, .. }
                )
        };
        // Only its words tell a short "Stop!" from a backchannel.
        let stopping = Quantity::Timing(Measure::BargeInStop);
        let bounds_stopping = self.budgets.iter().any(|it| it.measure == Measure::BargeInStop)
            || self.metrics().iter().any(|it| matches!(it.scoring, Scoring::Measured { quantity, .. } if quantity == stopping));
        !self.success().is_empty() || bounds_stopping || self.metrics().iter().any(needs_words)
    }
}

impl Rubric {
    /// `success`, and each metric's criterion.
    pub fn criteria(&self) -> Vec<&str> {
        scored(&self.success, &self.metrics)
    }

    /// The scenario of the recording called `name`.
    pub fn for_recording(&self, name: String, fingerprint: String) -> Scenario {
        let (success, metrics) = (self.success.clone(), self.metrics.clone());
        let mut scenario = Scenario {
            plot: Plot::Recording(Recorded { success, metrics, fingerprint }),
            judge: self.judge.clone(),
            budgets: self.budgets.clone(),
            location: self.location.clone(),
            ..Scenario::scripted(name, Vec::new())
        };
        (scenario.user.modality, scenario.judge.modality) = (Modality::Audio, Modality::Audio);
        scenario
    }
}

fn scored<'a>(success: &'a str, metrics: &'a [Metric]) -> Vec<&'a str> {
    let judged = metrics.iter().filter_map(|metric| match &metric.scoring {
        Scoring::Judged { criterion, .. } => Some(criterion.as_str()),
        _ => None,
    });
    Some(success).filter(|success| !success.is_empty()).into_iter().chain(judged).collect()
}
